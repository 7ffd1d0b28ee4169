"""Long recordings, with or without their text, to a corpus of short clips."""

from fastspeech_spe.segment.steps import segment

__all__ = ["segment"]
