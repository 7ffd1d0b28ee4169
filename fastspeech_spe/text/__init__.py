"""Text to words to tokens."""

from fastspeech_spe.text.english.normalization import normalize
from fastspeech_spe.text.front_end import FrontEnd
from fastspeech_spe.text.language import detect_language, reading_rules
from fastspeech_spe.text.lexicon import read_lexicon
from fastspeech_spe.text.stand_ins import nearest_heard

__all__ = [
    "FrontEnd",
    "detect_language",
    "nearest_heard",
    "normalize",
    "read_lexicon",
    "reading_rules",
]
