"""Ways of writing numbers that espeak-ng misreads."""

import re

from fastspeech_spe.text.rules import Match, Rules, before, one_of, precedes

EVERYWHERE, GERMAN, FRENCH, ITALIAN, DUTCH = (Rules() for _ in range(5))
BY_LANGUAGE = {"de": GERMAN, "fr": FRENCH, "it": ITALIAN, "nl": DUTCH}

EVERYWHERE.add(
    r"\d \d{3}",
    r"(?<![\w.,])(?<!\d )[1-9]\d{0,2}(?: \d{3}){1,4}(?! ?\d)",
    lambda match: match[0].replace(" ", ""),
)
EVERYWHERE.add("[ºª]", r"(?<=\d)\.(?=[ºª])", "")
EVERYWHERE.add("[$€£¥₹₽₺]", r"((?:\bR)?\$|[€£¥₹₽₺]) ?(?<!\d .)(?<!\d.)(\d+(?:[.,]\d+)*)", r"\2 \1")
EVERYWHERE.add(r"\d[.,]", r"(?<=\d)(?:[.,]00|[.,]-)(?= ?[$€£])", "")


@EVERYWHERE.reads(r"\d[\d.,]{13}", r"\d(?:[.,]?\d){13,}")
def _digit_by_digit(match: Match) -> str:
    """From 14 digits espeak-ng crashes in some languages, and from 27 it drops some."""
    decimal = sum(map(match[0].count, ".,")) == 1
    return re.sub(r"(?<=\d)(?=\d)", " ", match[0] if decimal else re.sub("[.,]", "", match[0]))


def _named(number: str, form: str, language: str) -> str:
    from num2words import num2words

    return num2words(int(number), to=form, lang=language)


_MONTH = one_of("""
    Januar Jänner Februar März April Mai Juni Juli August September Oktober November Dezember Jan
""")
_WEAK = r"am|im|vom|zum|zur|beim|de[mns]|(?:[mdsk]?ein|ihr|unser|jed|dies)e[mnr]"
_PREPOSITION = one_of("in an auf aus bei mit nach seit von vor zu ab bis während unter über")
_ARTICLE = r"der|die|das|ins|ans|(?:[mdsk]?ein|ihr|unser|jed|dies)es?"


def _ending(match: Match) -> str | None:
    """An ordinal's, by the words before it or before the first of a list; None if none tells."""
    left = re.sub(r"\d+\. ?(?:und|bis|oder|[-–,]) ?$", "", before(match))
    endings = {f"{_WEAK}|{_PREPOSITION} der": "n", _ARTICLE: "", _PREPOSITION: "m"}
    return next(
        (e for words, e in endings.items() if re.search(rf"(?i)\b(?:{words}) $", left)), None
    )


@GERMAN.reads(r"\d\.\d", r"(?<![\w.,])(3[01]|[12]\d|0?[1-9])\.(1[012]|0?[1-9])\.(\d{4}\b|(?!\d))")
def _date(match: Match) -> str:
    ending = "r" if (found := _ending(match)) is None else found
    day, month = (_named(match[part], "ordinal", "de") + ending for part in (1, 2))
    return f"{day} {month} {match[3]}".strip()


@GERMAN.reads(r"\d\.", r"(?<![\w,:])(?<!\d\.)([1-9]\d{0,2}|0[1-9])\.(?!\d)(?= ?[\w,–-])")
def _ordinal(match: Match) -> str:
    """Nouns have capitals, so the next word does not tell "am 3. Tag" from "Er wurde 3. Dann"."""
    ending = _ending(match)
    if ending in ("n", "") or precedes(match, rf" ?(?:{_MONTH}\b|[a-zäöü–-])"):
        return _named(match[1], "ordinal", "de") + ("r" if ending is None else ending)
    return match[0]


GERMAN.add(
    r"(?<!\d)1\d{3}", r"(?<![\w.,])1[1-9]\d\d(?![.,]?\w)", lambda m: _named(m[0], "year", "de")
)
GERMAN.add(
    "Uhr",
    r"(?<![\w.,])([012]?\d)[:.]([0-5]\d) Uhr\b",
    lambda match: f"{int(match[1])} Uhr {int(match[2]) or ''}".strip(),
)


@FRENCH.reads(r"\d(?:e|ème|re|ère)", r"(?<![\w.,])(\d{1,4})(?:e|ème|re|ère)s?\b")
def _french_ordinal(match: Match) -> str:
    return "première" if match[1] == "1" else _named(match[1], "ordinal", "fr")


FRENCH.add(
    r"\d ?h",
    r"(?<![\w.,])(\d\d?) ?h(?: ?([0-5]\d))?\b",
    lambda m: f"{'une' if int(m[1]) == 1 else int(m[1])} heures {int(m[2] or 0) or ''}".strip(),
)
ITALIAN.add(r"\dº", r"(?<![\w.,])(\d{1,4})º(?!C)", lambda match: _named(match[1], "ordinal", "it"))
DUTCH.add(
    r"\d(?:e|de|ste)",
    r"(?<![\w.,])(\d{1,4})(?:e|de|ste)\b",
    lambda match: _named(match[1], "ordinal", "nl"),
)
