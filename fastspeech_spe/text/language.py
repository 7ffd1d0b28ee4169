"""Whether a corpus is in English."""

import re
from collections.abc import Iterable
from typing import Literal

from fastspeech_spe.progress import note
from fastspeech_spe.text.characters import tidy
from fastspeech_spe.text.dictionary import look_up
from fastspeech_spe.text.rules import word_set

_SAMPLE = 200  # texts
_ONLY_ENGLISH = word_set("the and that with you it this have from they she his were not")


def detect_language(texts: Iterable[str]) -> Literal["english", "other"]:
    """English if the dictionary knows most words, or English's own small words are common.

    CMUdict's many names cover about half of a German or Spanish text, hence the high bar.
    """
    texts = list(texts)
    sample = tidy(" ".join(text[:1000] for text in texts[:: 1 + len(texts) // _SAMPLE])).lower()
    words = re.findall(r"[^\W\d_]+(?:'[a-z]+)?", sample)
    known = sum(bool(look_up(word)) for word in words)
    small = sum(word in _ONLY_ENGLISH for word in words)
    english = known >= 0.85 * len(words) or (small >= 0.05 * len(words) and 2 * known >= len(words))
    return "english" if english else "other"


def reading_rules(tokens: str, language: str, texts: list[str], lexicon: dict) -> tuple[str, str]:
    """The kind of token and the language in which a corpus is read, given the settings for them."""
    if language == "auto":
        language = detect_language(texts)
    has_phones = any("".join(said).isupper() for said in lexicon.values())
    if language == "other" and tokens == "phones" and not has_phones:
        note("The transcripts are not read as English, so the tokens are characters, not phones.")
        return "characters", language
    return tokens, language
