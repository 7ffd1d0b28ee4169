"""Which rules read a corpus, and which phonemizer gives its tokens."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from fastspeech_spe.progress import note
from fastspeech_spe.text.characters import tidy
from fastspeech_spe.text.english.dictionary import look_up
from fastspeech_spe.text.english.phonemizer import English, LexiconOnly
from fastspeech_spe.text.english.reader import EnglishReader
from fastspeech_spe.text.lexicon import is_phones
from fastspeech_spe.text.phonemizer import Characters, Phonemizer
from fastspeech_spe.text.reader import Reader
from fastspeech_spe.text.rules import word_set

_SAMPLE = 200  # texts
_ONLY_ENGLISH = word_set("the and that with you it this have from they she his were not")
_SET_LANGUAGE = (
    "Name their language with --set data.language=CODE (de, es, fr, ru, …), which gives them "
    "phones, reads their numbers, and lets --init start from an English voice."
)


def parts_for(token_kind: str, language: str) -> tuple[Reader, Phonemizer]:
    """`language` is "english", "other", or one of espeak-ng's."""
    english = language in ("english", "auto")
    if token_kind == "characters":
        return EnglishReader() if english else Reader(), Characters()
    if english:
        return EnglishReader(), English()
    if language == "other":
        return Reader(), LexiconOnly()
    from fastspeech_spe.text.espeak.phonemizer import Espeak
    from fastspeech_spe.text.espeak.reader import EspeakReader

    return EspeakReader(language), Espeak(language)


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


def reading_rules(
    tokens: str, language: str, texts: list[str], lexicon: Mapping[str, Sequence[str]]
) -> tuple[str, str]:
    """The kind of token and the language in which a corpus is read, given the settings for them."""
    foreign = language in ("auto", "english") and detect_language(texts) == "other"
    if language == "auto":
        language = "other" if foreign else "english"
    if language not in ("english", "other"):
        from fastspeech_spe.text.espeak.library import voice_for

        voice_for(language)  # a slip must not pass for a language that has no rules
    if language == "other" and not any(is_phones(" ".join(said)) for said in lexicon.values()):
        tokens = "characters"
    if foreign:
        read = "as English" if language == "english" else f"as {tokens}, with no reading rules"
        note(f"The transcripts are not English, and are read {read}. {_SET_LANGUAGE}")
    return tokens, language
