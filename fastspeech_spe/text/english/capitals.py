"""Initials and acronyms. They are read last, once units and currencies have had their letters."""

import re

from fastspeech_spe.text.characters import SOFT_DOT
from fastspeech_spe.text.english.abbreviations import OPENER
from fastspeech_spe.text.english.dictionary import letter_names, look_up
from fastspeech_spe.text.rules import Match, Rules, follows, precedes, spell, table, word_set

RULES = Rules()

# In capitals amid lower case these are read as letters, although the dictionary has them as words.
_SPELLED = word_set("""
    US IT AI UN LA ID AD AM PM WHO EU IP OS UI ER PA MA CO AC ETA CEO IRA SAT LED MIT EST DOS SOS
    ADA DOE DOD SEC AMA API USA UAE IOU ISO OCD EPA UPS ABS UCLA ASAP ACLU NAACP ADHD ASPCA OECD
    IAEA USDA USAF ESPN IEEE
""")
# Any other two capitals amid lower case are letters.
_SHOUTED = word_set("AN AS AT BE BY DO GO HE HI IF IN IS ME MY NO OF OH OK ON OR SO TO UP WE")
_SAID = table("""
    JSON=jason, YAML=yammel, TOML=tommel, GUI=gooey, JPEG=jay peg, MPEG=em peg, SCSI=scuzzy
    SaaS=sass, PaaS=pass, VoIP=voyp, LoRA=lora, OAuth=oh auth, WYSIWYG=wizzy wig, FLAC=flack
    NaN=nan, LaTeX=lay tech, ReLU=ray loo, CRISPR=crisper, ASCII=askey, NVIDIA=en vidia
""")
_ONSET = r"S?[BCFGPT][LR]?|S[KLMNW]|[CPSTW]H|[DHJKLMNQRSVWZ]|DR"
_SYLLABLES = rf"(?:(?:{_ONSET})?[AEIOUY]{{1,2}}[^AEIOUY]?)+[^AEIOUY]?"


@RULES.reads(r"\.[A-Za-z]", r"(?<![\w.'])([A-Za-z](?:\.[A-Za-z]){1,9})(?![A-Za-z])(\.?)")
def _dotted(match: Match) -> str:
    return spell(match[1]) + (match[2] and SOFT_DOT)


@RULES.reads(r"\.(?<=\b[A-Z].)", r"(?<![\w'.])([A-Z])\.(?!\.)")
def _initial(match: Match) -> str:
    if match[1] == "I" and follows(match, r"\b[a-z']+,? ") and not precedes(match, r" [A-Z]\."):
        return match[0]
    return spell(match[1]) + SOFT_DOT + " " * precedes(match, r"\w")


RULES.add(
    r"[A-Z][A-Za-z]?[A-Za-z]?[A-Z]",
    rf"\b({'|'.join(_SAID)})(s?)\b",
    lambda match: _SAID[match[1]] + match[2],
)


@RULES.reads(
    r"[A-Z](?:(?<=[a-z].)|[A-Z][a-z])",
    r"(?<![A-Za-z])(?=[A-Za-z]{0,30}?(?:[a-z][A-Z]|[A-Z]{2}(?:[a-z]{2}|[b-df-hj-np-rt-z]\b)))[A-Za-z]++",
)
def _camel_case(match: Match) -> str:
    # YoY and DDoS, whose small letter stands for a small word; BSc and GmbH, which have no vowel.
    letters = "[A-Z]{1,2}[a-z][A-Z]|[A-Z][^AEIOUYaeiouy]{1,3}?|[A-Z]{2,3}[^A-Zs]"
    if short := re.fullmatch(f"({letters})(s?)", match[0]):
        return spell(short[1]) + (short[2] and "'s")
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
    if word in _SPELLED or (len(word) == 2 and word not in _SHOUTED):
        if not (shouted and phones):
            return True
    elif re.fullmatch("PSS+T|[BG]RR+|SHH+|HMM+|PFF+T", word):
        return False
    if phones:
        return not re.search("[AEIOUY]|^[HMS]+$", word)
    return len(word) < 4 or (len(word) < 7 and not re.fullmatch(_SYLLABLES, word))


@RULES.reads(
    r"[A-Z][A-Z]", r"(?<![A-Za-z])(?<![A-Za-z]')([A-Z]{2,})(s|'[sS])?(?![A-Za-z]|'[A-Za-z])"
)
def _acronym(match: Match) -> str:
    shouted = follows(match, r"\b[A-Z']{2,} |\bI ") or precedes(match, r" [A-Z']{2,}\b")
    shouted = shouted and not (follows(match, r"[a-z] ") or precedes(match, r" [a-z]"))
    if match[1] == "OK" or not _read_as_letters(match[1], shouted or match[2] == "'S"):
        return match[0]
    return spell(match[1]) + ("'s" if match[2] else "")


RULES.add(SOFT_DOT, rf"""{SOFT_DOT}(?=["')\]]* ?(?:$|\n)|["')\]]* ["'(]?{OPENER})""", ".")
RULES.add(SOFT_DOT, SOFT_DOT, "")
