"""A trained voice: its file, and text → speech."""

from fastspeech_spe.voice.speech import ChapterTime, MarkTime, Speech, WordTime
from fastspeech_spe.voice.voice import Voice

__all__ = ["ChapterTime", "MarkTime", "Speech", "Voice", "WordTime"]
