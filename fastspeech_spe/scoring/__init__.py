"""Scores audio files or log-mels from any system against references."""

from fastspeech_spe.scoring.systems import Scores, score, score_systems

__all__ = ["Scores", "score", "score_systems"]
