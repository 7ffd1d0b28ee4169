"""Word errors between a text and what was heard, whatever their case, punctuation and numerals."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

# Thai, Lao, Burmese, Khmer, kana and Chinese characters leave no spaces, so each counts as a word.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
NUMERAL = re.compile(
    r"(?P<whole>[0-9]{1,3}(?:[., ][0-9]{3}){1,4}(?![0-9])|[0-9]{1,15})"
    r"(?:[.,](?P<fraction>[0-9]{1,15})|(?P<ordinal>\.?(?:[oa]|e|er|re|ème|de|ste)\b|\.|°))?"
)
SIGNS = {  # how the decimal mark and % are said
    "de": ("komma", "prozent"),
    "es": ("coma", "por ciento"),
    "fr": ("virgule", "pour cent"),
    "it": ("virgola", "per cento"),
    "nl": ("komma", "procent"),
    "pl": ("przecinek", "procent"),
    "pt": ("vírgula", "por cento"),
}
ENDING = re.compile(r"(?<=\w\w)(s|[aeo][snmr]?)$")  # uno, una, un; eins, eine, einem


@dataclass(frozen=True)
class Hearing:
    text: str
    heard: str
    errors: int  # words substituted, dropped or inserted
    words: int  # in the text


def word_errors(text: str, heard: str, language: str = "en") -> Hearing:
    """The edit distance in words. A hyphen parts words. `language` is an ISO 639-1 code."""
    wanted = _words(_spelled(text, _words(heard), language))
    found = _words(_spelled(heard, wanted, language))
    row = list(range(len(found) + 1))
    for count, word in enumerate(wanted, 1):
        above, row = row, [count]
        for index, other in enumerate(found):
            row.append(min(above[index] + (word != other), above[index + 1] + 1, row[-1] + 1))
    return Hearing(text, heard, row[-1], len(wanted))


def word_error_rate(hearings: Iterable[Hearing]) -> float:
    """All errors over all words, as a fraction: long sentences weigh more."""
    errors, words = np.sum([(hearing.errors, hearing.words) for hearing in hearings], axis=0)
    return float(errors / words)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def _words(text: str) -> list[str]:
    # By category, since `\w` lacks the vowel signs of Indian scripts.
    kept = (c if unicodedata.category(c)[0] in "LMN" or c == "'" else " " for c in _folded(text))
    return re.findall(rf"[{UNSPACED}]|[^ '{UNSPACED}]+(?:'[^ '{UNSPACED}]+)*", "".join(kept))


def _spelled(text: str, other: list[str], language: str) -> str:
    """`text` with each numeral in words: those of `other`, if it has a right reading of it."""

    def spell(numeral: re.Match) -> str:
        readings = list(_readings(numeral, language))
        for words, inflects in readings:
            for stems in sorted({False, inflects}):
                if run := _find(words, other, stems):
                    return f" {' '.join(run)} "
        return f" {' '.join(readings[0][0]) if readings else numeral[0]} "

    percent = f" {SIGNS[language][1]} " if language in SIGNS else " "
    return NUMERAL.sub(spell, _folded(text)).replace("%", percent)


def _readings(numeral: re.Match, language: str) -> Iterator[tuple[list[str], bool]]:
    """The plain reading first. Each says whether it takes the endings of gender and case."""
    from num2words import num2words

    number, fraction = int(re.sub(r"\D", "", numeral["whole"])), numeral["fraction"]
    if language == "am":  # num2words never returns from some of its numbers
        return
    # It lacks many languages, and in others some kinds or sizes of number.
    with suppress(RuntimeError, OverflowError, LookupError, AttributeError):
        whole = num2words(number, lang=language)
        if fraction and language in SIGNS:
            for parts in (fraction, [fraction]):  # digit by digit, or as one number
                digits = " ".join(num2words(int(part), lang=language) for part in parts)
                yield _words(f"{whole} {SIGNS[language][0]} {digits}"), False
        elif fraction:
            yield _words(num2words(f"{number}.{fraction}", lang=language)), False
        else:
            yield _words(whole), number % 10 == 1 or number % 1000 >= 200
            if numeral["ordinal"]:
                yield _words(num2words(number, lang=language, to="ordinal")), True
            if 1000 < number < 2100:
                yield _words(num2words(number, lang=language, to="year")), False


def _find(words: list[str], other: list[str], stems: bool) -> list[str]:
    """The run of `other` that is `words`, but for spaces and accents, and with `stems` endings."""

    def bare(word: str) -> str:
        word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
        return ENDING.sub("", word) if stems else word

    wanted, parts = "".join(map(bare, words)), list(map(bare, other))
    for start in range(len(parts)):
        for end, run in enumerate(accumulate(parts[start:]), start + 1):
            if run == wanted:
                return other[start:end]
            if not wanted.startswith(run):
                break
    return []
