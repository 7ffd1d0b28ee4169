"""Text whose kind a document states: the values of SSML's `say-as`, and the symbols of code.

Each reading is ordinary text again, and what does not fit its kind is left to the usual rules.
"""

import re

from fastspeech_spe.text.english.dates import MONTHS
from fastspeech_spe.text.english.normalization import symbol_name
from fastspeech_spe.text.english.numbers import (
    cardinal,
    digits,
    fraction,
    ordinal,
    roman_value,
    year,
)
from fastspeech_spe.text.reader import SayAs
from fastspeech_spe.text.rules import Match, spell, table

_PUNCTUATION = table("""
    .=dot, -=dash, *=star, !=exclamation mark, ?=question mark, :=colon, ;=semicolon, "=quote
    '=apostrophe, `=backtick
""") | {",": "comma"}
_OPERATORS = table("""
    ===equals, ====equals, ==equals, !==is not, !===is not, <==at most, >==at least, <=less than
    >=greater than, &&=and, ||=or, |=pipe, ->=to, =>=to, *=times, -=minus, %=mod, !=not
""")
_TICKS = dict.fromkeys("✓✔✅☑", "yes") | dict.fromkeys("✗✘✖❌", "no")
_ROMAN = r"\b(?=[MDCLXVI])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})\b(?<=\w)"


def character_name(char: str) -> str:
    if char.isdecimal():
        return digits(char)
    return spell(char) or _PUNCTUATION.get(char) or symbol_name(char) or char


def _in_digits(text: str) -> str:
    return re.sub(_ROMAN, lambda match: match[0] and str(roman_value(match[0])), text)


def _cardinal(text: str, asked: SayAs) -> str:
    """`format` is the mark before the decimals, and `detail` the one between thousands."""
    point = asked.format if asked.format in (".", ",") else "," if asked.detail == "." else "."
    between = asked.detail if len(asked.detail) == 1 else {".": ",", ",": "."}[point]
    number = rf"(?:[0-9]+(?:{re.escape(between)}[0-9]{{3}})*(?:[{point}][0-9]+)?|[{point}][0-9]+)"

    def read(match: Match) -> str:
        whole, _, decimals = match[2].partition(point)
        whole = re.sub(r"^0+(?=\d)", "", re.sub(r"\D", "", whole))
        return f" {'minus' * bool(match[1])} {cardinal(f'{whole}.{decimals}')} "

    return re.sub(rf"((?<!\w)[-−])?({number})", read, _in_digits(text))


def _ordinal(text: str, asked: SayAs) -> str:
    number = r"([0-9]+(?:,[0-9]{3})*)(?:st|nd|rd|th|\.$)?"
    return re.sub(number, lambda match: f" {ordinal(match[1])} ", _in_digits(text))


def _date(text: str, asked: SayAs) -> str:
    order, fields = asked.format.lower(), re.split(r"[-/. ]+", text)
    if re.fullmatch(r"[0-9?]{8}", text) and order in ("", "ymd", "yyyymmdd"):
        order, fields = "ymd", [text[:4], text[4:6], text[6:]]
    order = "".join(dict.fromkeys(re.sub("[^dmy]", "", order)))
    if len(order) != len(fields) or not all(re.fullmatch(r"[0-9]{1,4}|\?+", f) for f in fields):
        return text
    known = {name: field for name, field in zip(order, fields, strict=True) if field.isdigit()}
    if not (1 <= int(known.get("m", 1)) <= 12 and 1 <= int(known.get("d", 1)) <= 31):
        return text
    month = MONTHS.split()[int(known["m"]) - 1] if "m" in known else ""
    day = ordinal(known["d"]) if "d" in known else ""
    if day and (order.startswith("d") or not month):
        day, month = "", f"the {day}{' of ' * bool(month)}{month}"
    written_year = year(known["y"]) if "y" in known else ""
    return (", " if "d" in known else " ").join(
        filter(None, [f"{month} {day}".strip(), written_year])
    )


def _time(text: str, asked: SayAs) -> str:
    if length := re.fullmatch(r"""(?:(\d{1,4})')?(?:(\d{1,4})")?""", text):
        parts = zip(length.groups(), ("minute", "second"), strict=True)
        return " and ".join(f"{n} {unit}{'s' * (int(n) != 1)}" for n, unit in parts if n)
    clock = re.fullmatch(
        r"(?i)(\d\d?)(?:[:.]?([0-5]\d)(?:[:.]?([0-5]\d)(?:[.,]\d+)?)?)? ?(?:([ap])\.?(?:m\.?)?)?",
        text,
    )
    if not clock:
        return text
    return f"{clock[1]}:{clock[2] or '00'}:{clock[3] or '00'}{f' {clock[4]}m' if clock[4] else ''}"


def _fraction(text: str, asked: SayAs) -> str:
    parts = re.fullmatch(r"(?:([0-9]{1,9})[+ ])?([0-9]{1,9})/([0-9]{1,9})", text)
    if not parts:
        return text
    part = fraction(parts[2], parts[3])
    return (
        f"{cardinal(parts[1])} and {re.sub('^one (?=[hqtfs])', 'a ', part)}" if parts[1] else part
    )


READINGS = {
    "cardinal": _cardinal,
    "ordinal": _ordinal,
    "date": _date,
    "time": _time,
    "fraction": _fraction,
    "expletive": lambda text, asked: "bleep",
    "operator": lambda text, asked: _OPERATORS.get(text, " "),
    "tick": lambda text, asked: _TICKS.get(text[0], " "),
}
