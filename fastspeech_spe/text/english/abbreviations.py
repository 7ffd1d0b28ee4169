"""Abbreviations, Roman numerals, initials and acronyms."""

import re
from itertools import groupby

from fastspeech_spe.text.characters import GIVEN, LETTER, SOFT_DOT
from fastspeech_spe.text.english.dates import MONTHS
from fastspeech_spe.text.english.dictionary import letter_names, look_up
from fastspeech_spe.text.english.numbers import cardinal, ordinal, roman_value
from fastspeech_spe.text.english.quantities import UNITS
from fastspeech_spe.text.rules import (
    Match,
    Rules,
    any_of,
    follows,
    one_of,
    precedes,
    spell,
    table,
    word_set,
)

RULES = Rules()  # these look at the digits nearby, so they come before numbers are read
CAPITALS = Rules()  # and these after, once units and currencies have had their letters

# These are no words, so they need no dot. They lead on to something, and so end no sentence.
_LEADING = table("""
    mr=mister, mrs=missus, messrs=messieurs, mme=madame, mlle=mademoiselle, prof=professor
    capt=captain, lt=lieutenant, lieut=lieutenant, sgt=sergeant, cpl=corporal, pvt=private
    cmdr=commander, supt=superintendent, drs=doctors, vs=versus, approx=approximately, cf=compare
    viz=namely
""")
# With a capital, before a name.
_TITLES = table("""
    ms=miz, gen=general, col=colonel, maj=major, adm=admiral, gov=governor, sen=senator
    rep=representative, pres=president, rev=reverend, hon=honorable, fr=father, det=detective
    insp=inspector, mt=mount, ft=fort, ste=sainte
""")
# Before a number.
_LABELS = table("""
    no=number, nos=numbers, vol=volume, vols=volumes, ch=chapter, chap=chapter, fig=figure
    figs=figures, p=page, pp=pages, sec=section, art=article, para=paragraph, eq=equation
    apt=apartment, ste=suite, ext=extension, tel=telephone, rm=room, op=opus, ca=circa, c=circa
    est=established, ver=version, pt=part, rte=route, max=maximum, min=minimum, ref=reference
""")
_CLOSING = table("""
    etc=et cetera, jr=junior, sr=senior, esq=esquire, inc=incorporated, ltd=limited
    corp=corporation, bros=brothers, dept=department, govt=government, univ=university
    assn=association, ave=avenue, blvd=boulevard, rd=road, hwy=highway, pkwy=parkway, bldg=building
    misc=miscellaneous, avg=average, asst=assistant, mgr=manager, intl=international
    tbsp=tablespoon, tsp=teaspoon, lbs=pounds, hrs=hours, yrs=years
    feb=February, apr=April, aug=August, sept=September, oct=October, nov=November
    tues=Tuesday, thurs=Thursday, fri=Friday
""")
# Words too: only a capital and a dot tell them apart.
_DOTTED = table(
    "co=company, ln=lane, sq=square, ct=court, dec=December, mon=Monday, tue=Tuesday, thu=Thursday"
)
_DAYS = table("mon=Monday, tue=Tuesday, wed=Wednesday, thu=Thursday, sat=Saturday, sun=Sunday")
_IN_FULL = {name[:3]: name for name in (*_DAYS.values(), "Friday", *MONTHS.split())}
_CALENDAR = any_of([*_IN_FULL, *_IN_FULL.values(), "Tues", "Thurs", "Sept"])
_PHRASES = table("e.g.=for example, i.e.=that is, w/o=without, w/=with, c/o=care of, and/or=and or")
_KNOWN = {*_LEADING, *_TITLES, *_LABELS, *_CLOSING, *_DOTTED, *_DAYS, "st", "dr", "al"}

# Words that open sentences and are not names: after one, an abbreviation's dot was a full stop too.
_OPENERS = one_of("""
    The This That These Those There Then They Their He His She Her It Its We Our You Your My I A An
    And But So Or Yet If In On At As For To By With When What Where Why Who How Which While After
    Before However Now No Not Yes Please Thank Thanks Let Is Are Was Were Did Do Does Can Don't Some
    Many Most All One Each Both Every Everyone Nobody Nothing Here Later Next Today See Come Call
    Bring Mister Missus Doctor
""")
_OPENER = rf"{_OPENERS}(?![\w.{LETTER}{SOFT_DOT}])"
_NAME = rf" (?!{_OPENER})[A-Z{GIVEN}]"
_RULERS = one_of("""
    Albert Alexander Alfonso Amenhotep Anne Benedict Boniface Carlos Catherine Charles Christian
    Clement Constantine Darius David Edward Elizabeth Felipe Ferdinand Francis Frederick George
    Gregory Gustav Harald Harold Henri Henry Innocent Isabella Ivan James John Joseph Julius Leo
    Leopold Louis Ludwig Martin Mary Mehmed Michael Napoleon Nicholas Otto Paul Peter Philip Pius
    Ptolemy Rameses Ramesses Ramses Richard Robert Sixtus Stephen Thomas Thutmose Urban Victor
    Wilhelm William
""")
_ROYAL = one_of("King Queen Pope Emperor Empress Tsar Czar Kaiser Prince Sultan Pharaoh")
_NUMBERED = one_of("""
    war chapter part act scene volume book section article title type class phase stage grade level
    episode bowl appendix table figure psalm canto schedule division
""")
_ROMAN = r"(?=[IVXLCDM])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})(?<=[IVXLCDM])"
# In capitals amid lower case these are read as letters, although the dictionary has them as words.
_SPELLED = word_set("""
    US IT AI UN LA ID AD AM PM WHO EU IP OS UI ER PA MA CO AC ETA CEO IRA SAT LED MIT EST DOS SOS
    ADA DOE DOD SEC AMA API USA UAE IOU ISO OCD EPA UPS ABS UCLA ASAP ACLU NAACP ADHD ASPCA OECD
    IAEA USDA USAF ESPN IEEE
""")
_ONSET = r"S?[BCFGPT][LR]?|S[KLMNW]|[CPSTW]H|[DHJKLMNQRSVWZ]|DR"
_SYLLABLES = rf"(?:(?:{_ONSET})?[AEIOUY]{{1,2}}[^AEIOUY]?)+[^AEIOUY]?"


def may_abbreviate(word: str) -> bool:
    """Whether a dot after `word` might leave the sentence going."""
    months = MONTHS.lower().split()
    return (
        len(word) < 3
        or word.isupper()
        or word.lower() in _KNOWN
        or word in UNITS
        or any(month != word.lower() and month.startswith(word.lower()) for month in months)
    )


def _cased(written: str, spoken: str) -> str:
    return spoken[0].upper() + spoken[1:] if written[0].isupper() else spoken


RULES.add(
    r"[eEiI]\.[ge]|/",
    rf"(?i)(?<![\w./]){any_of(_PHRASES)}(?:(?<=[./])|(?![\w/]))",
    lambda match: _cased(match[0], _PHRASES[match[0].lower()]),
)
RULES.add(r"WW[I12]", r"\bWW(?=(?:II?|[12])\b)", "World War ")
RULES.add(
    r"[a-z]\.? ?- ?[A-Z]",
    rf"\b({_CALENDAR})\.? ?- ?({_CALENDAR})\b",
    lambda match: f"{_IN_FULL[match[1][:3]]} to {_IN_FULL[match[2][:3]]}",
)
RULES.add(r"et al\.", r"\bet al\.", f"et al{SOFT_DOT}")
RULES.add(r" v\.? ", r"(?<=[A-Za-z.] )v\.?(?= [A-Z])", "versus")
RULES.add(
    r"Ph\.?D",
    r"\bPh\.?D(s?)\b(\.?)",
    lambda m: spell("PhD") + (m[1] and "'s") + (m[2] and SOFT_DOT),
)


def _street(match: Match) -> bool:
    """Whether St or Dr closes an address, rather than opens a name."""
    if not precedes(match, _NAME):
        return follows(match, r"(?:\b[A-Z]\w+|\d[a-z]{2}) ") or not precedes(match, r" \w")
    named = r"(?!Mount|Port|Fort|\w+day)[A-Z]\w+ "
    leading = "on|down|along|at" if match[1].lower() == "st" else "on|down|along"
    return follows(match, rf"\b(?:{leading}|\d{{1,3}}) {named}|\d(?:st|nd|rd|th) ")


def _labels_number(match: Match) -> bool:
    key = match[1].lower()
    if key in ("c", "ca", "p"):  # and not "vitamin C."
        return match[1] == key and precedes(match, r" ?\d" if key == "p" else r" ?\d{3}")
    unit = key in ("sec", "min", "pt") and follows(match, r"\d ")
    return not unit and precedes(match, r" ?(?:[A-Z]?\d|[IVX]{2,5}\b)")


def _abbreviation(match: Match) -> str:
    written, dot = match.groups()
    key, spoken, ends = written.lower(), None, SOFT_DOT if dot else ""
    if written.isupper() and not dot and key not in ("mr", "mrs", "vs"):
        return match[0]
    if key in ("st", "dr") and _street(match):
        spoken, ends = "street" if key == "st" else "drive", dot if precedes(match, _NAME) else ends
    elif key in ("st", "dr"):
        spoken, ends = "saint" if key == "st" else "doctor", ""
    elif key in _LEADING:
        spoken, ends = _LEADING[key], "" if precedes(match, " ") else dot
    elif key in _LABELS and dot and _labels_number(match):
        spoken, ends = _LABELS[key], ""
    elif (
        key in _TITLES
        and written[0].isupper()
        and precedes(match, _NAME + ("" if dot else "[a-z]"))
    ):
        spoken, ends = _TITLES[key], ""
    elif key in _DAYS and written.istitle() and precedes(match, r",? (?:\d|[A-Z][a-z]+\.? \d)"):
        spoken = _DAYS[key]
    elif key in UNITS and follows(match, r"\d "):
        pass  # read with its number
    elif key in _CLOSING and not precedes(match, " Maria"):
        spoken = _CLOSING[key]
        ends = dot if key == "etc" and precedes(match, " [A-Z]") else ends
    elif key in _DOTTED and dot and written[0].isupper():
        spoken = _DOTTED[key]
    return _cased(written, spoken) + ends if spoken else match[0]


# A tree of first letters finds these several times faster than one long list does.
_KNOWN_TREE = "|".join(
    f"[{first}{first.upper()}](?<![\\w'.].)(?i:{any_of(key[1:] for key in keys)})"
    for first, keys in groupby(sorted(_KNOWN), key=lambda key: key[0])
)
RULES.add("", rf"\b({_KNOWN_TREE})(?![\w'-])(?!\.[A-Za-z]\.)(\.?)", _abbreviation)


@RULES.reads(
    r"[IVXLCDM]\b|i[iv]\b|[vx]i\b|\bix",
    rf"(?<![\w'.&/-])({_ROMAN}|ii|iii|iv|vii?i?|ix|xii?i?)\b(?![&{LETTER}-]|'[^s]|\.[A-Z])"
    r"(\.(?= [a-z]|,))?",
)
def _roman(match: Match) -> str:
    numeral, value = match[1], str(roman_value(match[1]))
    small = not numeral.strip("IVX")
    ruler = follows(match, rf"\b{_RULERS} |{_ROYAL} [A-Z]\w+ ") and small
    if ruler and len(numeral) == 1:  # or else the pronoun, or an initial
        initial = precedes(match, rf"\.{_NAME}")
        opens = numeral != "I" or follows(match, r"(?:^|[.!?] |\n|\b(?:of|by|under) )\w+ ")
        closes = bool(match[2]) or precedes(match, r"\.?$|[,;)\n]|'s| (?:of|is|and)\b")
        ruler = follows(match, rf"{_ROYAL} \w+ ") or closes or (opens and not initial)
    if ruler or (
        numeral in ("II", "III", "IV")
        and follows(match, rf"\b(?:{_RULERS})(?: [A-Z]\.)? [A-Z]\w+,? ")
    ):
        return f"the {ordinal(value)}"
    if follows(match, rf"\b(?i:{_NUMBERED}) "):
        pronoun = numeral == "I" and follows(match, r"\b[a-z]+ ") and precedes(match, " [a-z]")
        counts = not pronoun and (small or (int(value) < 100 and numeral != "L"))
    elif small and len(numeral) > 1:
        counts = numeral not in ("IV", "XX", "XXX") or follows(
            match, r"\w [A-Z]\w+ |^[A-Z]\w\w\w+ "
        )
    else:
        counts = len(numeral) > 4 or numeral in ("ii", "iii")
    if counts and int(value) > 1000:
        return value  # a year
    return cardinal(value) if counts else match[0]


@CAPITALS.reads(r"[A-Za-z]\.[A-Za-z]", r"(?<![\w.'])([A-Za-z](?:\.[A-Za-z]){1,9})(?![A-Za-z])(\.?)")
def _dotted(match: Match) -> str:
    return spell(match[1]) + (match[2] and SOFT_DOT)


@CAPITALS.reads(r"\b[A-Z]\.", r"(?<![\w'.])([A-Z])\.(?!\.)")
def _initial(match: Match) -> str:
    if match[1] == "I" and follows(match, r"\b[a-z']+,? ") and not precedes(match, r" [A-Z]\."):
        return match[0]
    return spell(match[1]) + SOFT_DOT + " " * precedes(match, r"\w")


@CAPITALS.reads(
    r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}",
    r"(?<![A-Za-z])(?=[A-Za-z]{0,30}?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}))[A-Za-z]++",
)
def _camel_case(match: Match) -> str:
    if re.match("Ma?c[A-Z]|(?:De|Di|Du|La|Le)[A-Z][a-z]", match[0]) or (
        len(match[0]) > 4 and look_up(match[0].lower())
    ):
        return match[0]
    parts = re.findall(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+", match[0])
    return " ".join(spell(part) if len(part) == 1 else part for part in parts)


def _read_as_letters(word: str, shouted: bool) -> bool:
    phones = look_up(word.lower())
    if phones and [phone[:2] for phone in phones] == [phone[:2] for phone in letter_names(word)]:
        return True
    if word in _SPELLED and not (shouted and phones):
        return True
    if phones:
        return not re.search("[AEIOUY]|^[HMS]+$", word)
    return len(word) < 4 or (len(word) < 7 and not re.fullmatch(_SYLLABLES, word))


@CAPITALS.reads(
    r"[A-Z]{2}", r"(?<![A-Za-z])(?<![A-Za-z]')([A-Z]{2,})(s|'[sS])?(?![A-Za-z]|'[A-Za-z])"
)
def _acronym(match: Match) -> str:
    shouted = follows(match, r"\b[A-Z']{2,} |\bI ") or precedes(match, r" [A-Z']{2,}\b")
    shouted = shouted and not (follows(match, r"[a-z] ") or precedes(match, r" [a-z]"))
    if match[1] == "OK" or not _read_as_letters(match[1], shouted or match[2] == "'S"):
        return match[0]
    return spell(match[1]) + ("'s" if match[2] else "")


CAPITALS.add(SOFT_DOT, rf"""{SOFT_DOT}(?=["')\]]* ?(?:$|\n)|["')\]]* ["'(]?{_OPENER})""", ".")
CAPITALS.add(SOFT_DOT, SOFT_DOT, "")
