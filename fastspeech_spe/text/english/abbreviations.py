"""Abbreviations."""

from itertools import groupby

from fastspeech_spe.text.characters import GIVEN, LETTER, SOFT_DOT
from fastspeech_spe.text.english.dates import MONTHS
from fastspeech_spe.text.english.places import abbreviates_state
from fastspeech_spe.text.english.quantities import COUNTED, UNITS
from fastspeech_spe.text.rules import (
    Match,
    Rules,
    any_of,
    follows,
    one_of,
    precedes,
    spell,
    table,
)

RULES = Rules()  # these look at the digits nearby, so they come before numbers are read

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
OPENER = rf"{_OPENERS}(?![\w.{LETTER}{SOFT_DOT}])"
NAME = rf""" ["'(\[_]?(?!{OPENER})[A-Z{GIVEN}]"""
_SAINTS = one_of("""
    Albans? Andrews? Annes? Anthony Augustine Catherines? Clair Davids? Denis Edmunds? Francis
    Georges? Germain Giles Helens? Ives James Jean Johns? Joseph Jude Kitts Lawrence Leonards? Louis
    Lucia Lukes? Margarets? Marks? Martins? Marys? Michaels? Michel Moritz Nicholas Pancras
    Patricks? Pauls? Peters? Petersburg Pierre Stephens? Thomas Vincent
""")


def may_abbreviate(word: str) -> bool:
    """Whether a dot after `word` might leave the sentence going."""
    months = MONTHS.lower().split()
    return (
        len(word) < 3
        or word.isupper()
        or word.lower() in _KNOWN
        or word in UNITS
        or abbreviates_state(word)
        or any(month != word.lower() and month.startswith(word.lower()) for month in months)
    )


def _cased(written: str, spoken: str) -> str:
    return spoken[0].upper() + spoken[1:] if written[0].isupper() else spoken


RULES.add(
    r"[./](?:[geGE]|(?<=/))",
    rf"(?i)(?<![\w./]){any_of(_PHRASES)}(?:(?<=[./])|(?![\w/]))",
    lambda match: _cased(match[0], _PHRASES[match[0].lower()]),
)
RULES.add(r"WW[I12]", r"\bWW(?=(?:II?|[12])\b)", "World War ")
RULES.add(
    r"- ?[A-Z]",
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
    if not precedes(match, NAME):
        return follows(match, r"(?:\b[A-Z]\w+|\d[a-z]{2}) ") or not precedes(match, r" \w")
    if match[1].lower() == "st" and precedes(match, rf" {_SAINTS}\b"):
        return follows(match, r"\d(?:st|nd|rd|th) |\d [A-Z]\w+ ")
    named = r"(?!Mount|Port|Fort|\w+day)[A-Z]\w+ "
    leading = "on|down|along|at" if match[1].lower() == "st" else "on|down|along"
    return follows(match, rf"\b(?i:{leading}|\d{{1,3}}) {named}|\d(?:st|nd|rd|th) ")


def _labels_number(match: Match) -> bool:
    key = match[1].lower()
    if key in ("c", "ca", "p"):  # and not "vitamin C."
        return match[1] == key and precedes(match, r" ?\d" if key == "p" else r" ?\d{3}")
    if key in ("no", "art", "chap", "fig"):  # words too, which may end a sentence
        answer = follows(match, r"(?i)\b(?:says?|said|saying|answered|replied|voted|oh),? \W?")
        plural = COUNTED if match[1] in ("no", "art", "chap") else r" (?:people|men|women|of)\b"
        if answer or (precedes(match, rf" [\d,]+{plural}") and not follows(match, r"\bthe ")):
            return False
    unit = key in ("sec", "min", "pt") and follows(match, r"\d ")
    return not unit and precedes(match, r" ?(?:[A-Z]?\d|[IVX]{2,5}\b)")


def _abbreviation(match: Match) -> str:
    written, dot = match.groups()
    key, spoken, ends = written.lower(), None, SOFT_DOT if dot else ""
    if written.isupper() and not dot and key not in ("mr", "mrs", "vs"):
        return match[0]
    if key in ("st", "dr") and _street(match):
        spoken, ends = "street" if key == "st" else "drive", dot if precedes(match, NAME) else ends
    elif key in ("st", "dr"):
        spoken, ends = "saint" if key == "st" else "doctor", ""
    elif key in _LEADING:
        spoken, ends = _LEADING[key], "" if precedes(match, " ") else dot
    elif key in _LABELS and dot and _labels_number(match):
        spoken, ends = _LABELS[key], ""
    elif (
        key in _TITLES and written[0].isupper() and precedes(match, NAME + ("" if dot else "[a-z]"))
    ):
        spoken, ends = _TITLES[key], ""
    elif key in _DAYS and written.istitle() and precedes(match, r",? (?:\d|[A-Z][a-z]+\.? \d)"):
        spoken = _DAYS[key]
    elif key in UNITS and follows(match, r"\d "):
        pass  # read with its number
    elif key in _CLOSING and not precedes(match, " Maria"):
        spoken = _CLOSING[key]
        ends = "" if spoken.istitle() and precedes(match, r" \d") else ends  # a date goes on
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
