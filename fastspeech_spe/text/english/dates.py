"""Dates and times of day."""

import re

from fastspeech_spe.text.characters import SOFT_DOT
from fastspeech_spe.text.english.numbers import cardinal, ordinal, pair, year
from fastspeech_spe.text.rules import Match, Rules, any_of, follows, precedes, spell

RULES = Rules()

MONTHS = "January February March April May June July August September October November December"
_MONTHS = {name[:3].lower(): name for name in MONTHS.split()}
_NAMES = [*_MONTHS.values(), *map(str.title, _MONTHS), "Sept"]
_WRITTEN = {*_NAMES, *map(str.upper, _NAMES), *map(str.lower, _NAMES)}
_MONTH_DOT = r"(?<=\b\w\w\w)(?<![Mm]ay)\.|(?<=[Ss]ept)\."
_MONTH = rf"(?P<month>{any_of(_WRITTEN)})(?![A-Za-z])(?P<dot>{_MONTH_DOT})?"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_TH = r"(?:st|nd|rd|th|ST|ND|RD|TH)?"
_DAYS = (
    rf"(?P<day>{_DAY}){_TH}(?: ?(?P<link>-|to|and) ?(?P<last>{_DAY}){_TH})?\b(?![.,:]\d\d?\d?\b|%)"
)
_YEAR = r"(?:(?P<gap>,? |,)(?P<year>[12]\d{3})\b)?"
_LEADS_TO_DATE = r"(?i)\b(?:on|due|until|till|since|dated?|expires?|starting|\w{3,6}day,?):? "
_MAY_LEAD_TO_DATE = r"(?i)\b(?:by|from|before|after|through|for|in|of|is|ends|starts|opens|closes) "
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


@RULES.reads(
    r"[A-Za-z][-/]\d|\d[-/]?[A-Za-z]{3}[-/]?\d",
    rf"(?<![\w/-])(?:(?P<first>[12]\d{{3}}|{_DAY})[-/]?)?(?P<month>[A-Za-z]{{3,9}})"
    rf"(?:[-/](?P<day>{_DAY})\b)?(?:[-/]?(?P<year>[12]\d{{3}}|\d\d))?(?![\w/-])",
)
def _joined(match: Match) -> str:
    """Mar-09-2021, 09-Mar-21, 2021-Mar-09 and 09MAR2021."""
    first, month, day, written = match.groups()
    if month not in _WRITTEN or not (day or (written and (first or len(written) == 4))):
        return match[0]
    month = _MONTHS[month[:3].lower()]
    if first and len(first) == 4:
        return f"{month} {ordinal(day)}, {year(first)}" if day else match[0]
    if first:
        return f"the {ordinal(first)} of {month} {year(written or day.zfill(2))}"
    return " ".join(filter(None, [month, day and ordinal(day), written and year(written)]))


@RULES.reads(r"\d/\d", rf"(?<![\w.,/])({_DAY})/(?:({_DAY})|([12]\d{{3}}))(?![\w/]|[.,]\d)")
def _short_date(match: Match) -> str:
    """2/22 or 03/2021. Without a sign that it is a date, it is a fraction."""
    first, second = int(match[1]), int(match[2] or 0)
    fraction = first < second and second in (2, 3, 4, 8, 16)
    sure = "/0" in f"/{match[0]}" or follows(match, _LEADS_TO_DATE)
    likely = follows(match, _MAY_LEAD_TO_DATE) and not fraction and second not in (5, 10, 20)
    likely = likely or (follows(match, r"\d/\d\d? ?(?:-|to|and) ?") and not fraction)
    measures = precedes(match, r" (?:of|an?|inch\w*|cups?|tsp|tbsp|miles?|acres?|scale)\b")
    if measures or match[0] in ("24/7", "9/11") or not (sure or likely):
        return match[0]
    if first <= 12:
        return f"{_month(match[1])} {ordinal(match[2]) if second else year(match[3])}"
    return f"the {ordinal(match[1])} of {_month(match[2])}" if 0 < second <= 12 else match[0]


def _is_verb(match: Match) -> bool:
    """In lower case, "may", "march" and "mar" need a sign that they are months."""
    sure = match["year"] or re.search(r"\d(?:st|nd|rd|th)", match[0])
    led = follows(match, _LEADS_TO_DATE) or follows(match, _MAY_LEAD_TO_DATE)
    return match["month"] in ("may", "march", "mar") and not (sure or led)


def _days(match: Match, article: str = "") -> str:
    last = (
        match["last"] and f" {match['link'].replace('-', 'to')} {article}{ordinal(match['last'])}"
    )
    return ordinal(match["day"]) + (last or "")


def _year(match: Match) -> str:
    return f"{match['gap'].strip()} {year(match['year'])}" if match["year"] else ""


@RULES.reads(_HINT, rf"(?<![\w.,:$£€-]){_DAYS}(?: of |[ -]){_MONTH}(?! {_DAY}{_TH}\b){_YEAR}")
def _day_first(match: Match) -> str:
    if _is_verb(match) or (match["month"] == "may" and precedes(match, " (?:be|have|not)")):
        return match[0]
    article = "" if follows(match, r"\b[Tt]he ") else "the "
    end = _year(match) or (SOFT_DOT if match["dot"] else "")
    return f"{article}{_days(match, 'the ')} of {_MONTHS[match['month'][:3].lower()]}{end}"


@RULES.reads(_HINT, rf"\b{_MONTH}(?: {_DAYS})?{_YEAR}")
def _month_first(match: Match) -> str:
    if not (match["day"] or match["year"]) or _is_verb(match):
        return match[0]
    days = f" {_days(match)}" if match["day"] else ""
    return _MONTHS[match["month"][:3].lower()] + days + _year(match)


_DASH = r" ?(?:--?|~) ?"
_TIME = rf"\d\d?(?::\d\d|(?:\.\d\d)?{_NOON})"
RULES.add(
    r"(?i)[mnt]\.? ?[-~]",
    rf"(?i)(?:(?<=\d[ap]m)|(?<=\d [ap]m)|(?<=[ap]\.m)|(?<=[ap]\.m\.)|(?<=noon)|(?<=midnight))"
    rf"{_DASH}(?=\d|noon|midnight)",
    " to ",
)
RULES.add("[-~]", rf"(?<=\d)(?<!\d{{3}})(?<!-\d)(?<!-\d\d){_DASH}(?={_TIME}|noon|midnight)", " to ")
RULES.add(
    r"\d\.\d\d to",
    rf"(?<![\d.$£€])(1[0-2]|[1-9])\.([0-5]\d)(?= to \d\d?(?:\.\d\d)?{_NOON})",
    r"\1:\2",
)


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
    elif not match["noon"] and not precedes(match, r" o'clock| to [\d:.]+ ?[AaPp]\.?[Mm]"):
        spoken += " o'clock" if 1 <= int(hour) <= 12 else " hundred"
    if second != "00":
        spoken += f" and {cardinal(str(int(second)))} second{'' if second == '01' else 's'}"
    return spoken + _noon(match)


@RULES.reads(r"\d ?[AaPp]\.? ?[Mm]", rf"(?<![\d.,])(1[0-2]|0?[1-9])(?:\.?([0-5]\d))?{_NOON}")
def _hour(match: Match) -> str:
    minutes = "" if match[2] in (None, "00") else f" {pair(match[2])}"
    return cardinal(re.sub("^0", "", match[1])) + minutes + _noon(match)
