"""Dates and times of day."""

import re

from fastspeech_spe.text.characters import SOFT_DOT
from fastspeech_spe.text.english.numbers import cardinal, ordinal, pair, year
from fastspeech_spe.text.rules import Match, Rules, any_of, follows, precedes, spell

RULES = Rules()

MONTHS = "January February March April May June July August September October November December"
_MONTHS = {name[:3].lower(): name for name in MONTHS.split()}
_NAMES = [*_MONTHS.values(), *map(str.title, _MONTHS), "Sept"]
# In lower case, "may" and "march" are more often verbs.
_WRITTEN = {*_NAMES, *map(str.upper, _NAMES), *MONTHS.lower().split()} - {"may", "march"}
_MONTH = rf"(?P<month>{any_of(_WRITTEN)})(?![A-Za-z])(?P<dot>(?<=\b\w\w\w)(?<!May)\.|(?<=Sept)\.)?"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_TH = r"(?:st|nd|rd|th|ST|ND|RD|TH)?"
_DAYS = (
    rf"(?P<day>{_DAY}){_TH}(?: ?(?P<link>-|to|and) ?(?P<last>{_DAY}){_TH})?\b(?![.,:]\d\d?\d?\b|%)"
)
_YEAR = r"(?:(?P<gap>,? |,)(?P<year>[12]\d{3})\b)?"
_HINT = "(?i)" + "|".join(_MONTHS)
_NOON = r"(?: ?(?P<noon>[AaPp])(?:\. ?[Mm]\b|[Mm]\b)(?P<dot>\.)?)"


def _month(number: str) -> str:
    return MONTHS.split()[int(number) - 1]


RULES.add(r"\dT\d", r"(?<=\d{4}-\d\d-\d\d)T(?=\d\d:)", ", ")


@RULES.reads(
    r"\d[-/.]\d", rf"(?<![\w./-])([12]\d{{3}})([-/.])(1[0-2]|0?[1-9])\2({_DAY})\b(?![-/.]\d)"
)
def _year_first(match: Match) -> str:
    return f"{_month(match[3])} {ordinal(match[4])}, {year(match[1])}"


@RULES.reads(
    r"\d[-/.]\d", rf"(?<![\w./-])({_DAY})([-/.])({_DAY})\2([12]\d{{3}}|(?<=/)\d\d)\b(?![-/.]\d)"
)
def _year_last(match: Match) -> str:
    first, mark, second, written = match.groups()
    if int(second) <= 12 and (int(first) > 12 or mark == "."):
        return f"the {ordinal(first)} of {_month(second)}, {year(written)}"
    return f"{_month(first)} {ordinal(second)}, {year(written)}" if int(first) <= 12 else match[0]


def _days(match: Match, article: str = "") -> str:
    last = (
        match["last"] and f" {match['link'].replace('-', 'to')} {article}{ordinal(match['last'])}"
    )
    return ordinal(match["day"]) + (last or "")


def _year(match: Match) -> str:
    return f"{match['gap'].strip()} {year(match['year'])}" if match["year"] else ""


@RULES.reads(_HINT, rf"(?<![\w.,:$£€-]){_DAYS}(?: of |[ -]){_MONTH}(?! {_DAY}{_TH}\b){_YEAR}")
def _day_first(match: Match) -> str:
    article = "" if follows(match, r"\b[Tt]he ") else "the "
    end = _year(match) or (SOFT_DOT if match["dot"] else "")
    return f"{article}{_days(match, 'the ')} of {_MONTHS[match['month'][:3].lower()]}{end}"


@RULES.reads(_HINT, rf"\b{_MONTH}(?: {_DAYS})?{_YEAR}")
def _month_first(match: Match) -> str:
    if not (match["day"] or match["year"]):
        return match[0]
    days = f" {_days(match)}" if match["day"] else ""
    return _MONTHS[match["month"][:3].lower()] + days + _year(match)


RULES.add(r"(?i)m\.? ?-", r"(?i)(\d ?[ap]\.?m\.?) ?- ?(?=\d)", r"\1 to ")
RULES.add(r"-", rf"(?<![\d-])(\d\d?(?::\d\d)?) ?- ?(?=\d\d?(?::\d\d|{_NOON}))", r"\1 to ")


def _noon(match: Match) -> str:
    return (
        f" {spell(match['noon'] + 'm')}{SOFT_DOT if match['dot'] else ''}" if match["noon"] else ""
    )


@RULES.reads(":", rf"(?<![\d.])(?<!\d:)(2[0-4]|[01]?\d):([0-5]\d)(?::([0-5]\d))?(?!:?\d){_NOON}?")
def _clock(match: Match) -> str:
    hour, minute, second = str(int(match[1])), match[2], match[3] or "00"
    spoken = cardinal(hour)
    if minute != "00":
        spoken += f" {pair(minute)}"
    elif not match["noon"] and not precedes(match, " o'clock"):
        spoken += " o'clock" if 1 <= int(hour) <= 12 else " hundred"
    if second != "00":
        spoken += f" and {cardinal(str(int(second)))} second{'' if second == '01' else 's'}"
    return spoken + _noon(match)


@RULES.reads(r"\d ?[AaPp]\.? ?[Mm]", rf"(?<![\d.,])(1[0-2]|0?[1-9])(?:\.?([0-5]\d))?{_NOON}")
def _hour(match: Match) -> str:
    minutes = "" if match[2] in (None, "00") else f" {pair(match[2])}"
    return cardinal(re.sub("^0", "", match[1])) + minutes + _noon(match)
