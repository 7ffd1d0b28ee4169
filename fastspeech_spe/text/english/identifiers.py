"""Digits that name a thing rather than count: telephones, accounts, postcodes, rooms, parts."""

import re

from fastspeech_spe.text.english.numbers import cardinal, digits, in_pairs
from fastspeech_spe.text.english.quantities import COUNTED, UNITS
from fastspeech_spe.text.rules import Match, Rules, after, follows, one_of, precedes, spell

RULES = Rules()

_UNITS = UNITS.keys() - {"in"}
_LINK = r"(?: (?:number|num|no|id|code)\b\.?)?(?: is| was|:)? ?(?:number )?"
_DIALLED = one_of("""
    call called dial phone telephone fax zip postcode code pin passcode otp extension
""")
# These are verbs too, or count things, so a short number after one needs more to be a name.
_FILED = one_of("""
    account acct order invoice ticket case claim policy member membership confirmation tracking
    reference ref serial booking reservation card id license licence passport box sku isbn item part
    model transaction receipt badge patent permit routing customer employee
""")
_PAIRED = one_of("""
    room suite apartment flight route highway interstate gate bus form boeing airbus rtx gtx error
""")


def _dialled(group: str) -> str:
    return cardinal(group) if group in ("800", "900") else digits(group)


@RULES.reads(
    r"\d[-. )/]{1,2}\d\d|\+\d{8}",
    r"(?<![\w.,$£€/-])(?<!\d )(?:\+\d{1,3}(?:(?:[-. ]?\(\d{1,4}\)[-. ]?|[-. ])\d{1,10}){1,5}"
    r"(?<=[\d() .-]{8})|\+\d{8,15}"
    r"|(?:1[-. ]?(?=\()|1[-. ])?(?:\(\d{3}\)[-. ]{0,3}|\d{3}[-. /])\d{3}[-. ]?(?<!\.\d{3})\d{4}"
    r"|(?:1\.)?\d{3}\.\d{3}\.\d{4}|[2-9]\d\d-(?!\d\d[05]0)\d{4}"
    r"|(?:0\d{2,4}|\(0\d{1,4}\))(?:[ -]\d{3,7}){1,2})(?: ?x(\d{1,5}))?(?!\w|[-.,]\d)",
)
def _telephone(match: Match) -> str:
    groups = re.findall(r"\d+", match[0].partition("x")[0])
    extension = f", extension {digits(match[1])}" if match[1] else ""
    return "plus " * (match[0][0] == "+") + ", ".join(map(_dialled, groups)) + extension


@RULES.reads(
    r"\d\d[-. )]{1,2}[A-Z\d]",
    r"(?<![\w.,$£€-])(1[-. ]|(?=\(?8(?:00|33|44|55|66|77|88)\)?-))\(?(\d{3})(?:\) ?|[-.])"
    r"(?=[A-Z\d-]{0,7}[A-Z])([A-Z\d][A-Z\d-]{5,14}[A-Z\d])\b",
)
def _telephone_in_letters(match: Match) -> str:
    parts = re.findall(r"\d+|[A-Z]+", match[3])
    words = (digits(part) or (part.lower() if len(part) > 3 else part) for part in parts)
    return " ".join(["one"] * bool(match[1]) + [_dialled(match[2]), *words])


@RULES.reads(r"[45]0\d|457", r"\b(401|403|457|501)(?: ?\(([a-ck])\)|([kK])\b)(?:\((\d)\))?(s\b)?")
def _tax_code(match: Match) -> str:
    letter = spell(match[2] or match[3]) + ("'s" if match[5] else "")
    return f"{in_pairs(match[1])} {letter} {cardinal(match[4] or '')}".strip()


RULES.add(
    r"\dE\d",
    r"\bS(\d\d?)E(\d\d?)\b",
    lambda match: f"season {int(match[1])} episode {int(match[2])}",
)


@RULES.reads(r"\d{3}", r"(?<![\w.,$£€-])\d{3,19}(?:(?:[ -]\d{3,6}){1,4})?(?!\w|[-.,:/]\d|%)")
def _labelled(match: Match) -> str:
    groups = re.findall(r"\d+", match[0])
    counts = precedes(match, COUNTED) or re.split(r"[^\w%°]", after(match).lstrip())[0] in _UNITS
    card = len(groups) > 2 and all(re.fullmatch(r"(?!19|20)\d{4}", group) for group in groups)
    if follows(match, r"(?i)\b(?:ending|ends|last (?:four|4)(?: digits)?)(?: in| with| are|:)? "):
        year = re.fullmatch(r"(?:1[5-9]|20)\d\d", match[0]) and not follows(
            match, r"(?i)(?:card|account|number|visa|phone|last)\b[^.]*"
        )
        named = not year and not counts
    elif follows(match, rf"(?i)\b(?:{_DIALLED}|{_FILED}|{_PAIRED}) (?:number|id|code):? "):
        named = True
    else:
        label = follows(match, rf"(?i)\b{_DIALLED}{_LINK}")
        long = len(match[0]) > 4 and not match[0].endswith("000")
        filed = follows(match, rf"(?i)\b{_FILED}{_LINK}") and (
            long or follows(match, r"(?i)\b(?:box|id|account|invoice|number|sku)(?: is|:)? ")
        )
        named = card or ((label or filed) and not (counts and not long))
    if len(groups) == 1 and len(match[0]) < 5 and follows(match, rf"(?i)\b{_PAIRED}{_LINK}"):
        verb = follows(match, r"\b(?:form|route|bus|room|gate) ") and counts
        return match[0] if verb else in_pairs(match[0])
    return ", ".join(map(digits, groups)) if named else match[0]


def _group(written: str) -> str:
    if written.isalpha():
        return spell(written) if len(written) < 3 else written
    if not written.isdigit():
        return written
    short = len(written) < 4 and written[0] != "0"
    return in_pairs(written) if short else digits(written)


@RULES.reads(r"\d-\w", r"(?<![\w./,$£€:-])\w{1,20}+(?:-\w{1,20}+)++(?![./,:]\d|[%°])")
def _hyphenated(match: Match) -> str:
    """A code, unless it may be a range or a score, which a later rule reads with "to"."""
    groups = match[0].split("-")
    numbers = [group for group in groups if group.isdigit()]
    if not re.search(r"\d-\d|\d-[A-Za-z]{1,2}-\d{3}", match[0]):
        return match[0]
    if len(numbers) > 2:
        read = cardinal if max(map(len, numbers)) < 3 else digits
        return ", ".join(read(group) if group.isdigit() else _group(group) for group in groups)
    first, second, *rest = groups
    # "3-4-day", "5-10km", "2nd-3rd" and "mid-1914-18" hold ranges.
    lettered = not re.match(r"\d+(?:$|[a-z])|mid|pre|post", first) or any(
        len(part) < 3 and part.isalpha() and part not in (*UNITS, "to", "by", "x", "or")
        for part in (second, *rest)
    )
    if lettered or not (first.isdigit() and second.isdigit()):
        return ", ".join(map(_group, groups)) if lettered else match[0]
    year = re.fullmatch(r"[12]\d{3}", first) and len(second) in (1, 2, 4)
    padded = second[0] == "0" != first[0] and len(second) > 1 and not year
    falls = int(first) > int(second) and len(first) > 3 and not year
    falls = falls or (len(first) > len(second) + 1 and not year)
    labelled = follows(
        match, rf"(?i)\b(?:{_FILED}|{_DIALLED}|form|figure|table|rule|flight){_LINK}"
    )
    counts = rest or precedes(match, rf"{COUNTED}| of\b")
    if padded or falls or (labelled and not counts and not year):
        return ", ".join(map(_group, groups))
    return match[0]


@RULES.reads(
    r"\d{3} [A-Z]",
    r"(?<![\w.,$£€])[1-9]\d?(?!00)\d\d(?= (?:[A-Z][a-z]*\.? ){1,3}(?:Street|Avenue|Road|Drive)\b)",
)
def _house_number(match: Match) -> str:
    return in_pairs(match[0])


@RULES.reads(r"\b0\d\b", r"(?<![\w.,:/'-])(?<!\d )0([1-9])(?![\w'/]|[-.,: ]\d)")
def _padded(match: Match) -> str:
    """Chapter 07."""
    return match[0] if follows(match, rf"(?i)\b{_DIALLED}{_LINK}") else match[1]
