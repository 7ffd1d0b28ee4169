"""Roman numerals: a ruler's, a chapter's, or only letters."""

import re

from fastspeech_spe.text.characters import LETTER
from fastspeech_spe.text.english.abbreviations import NAME
from fastspeech_spe.text.english.numbers import cardinal, ordinal, roman_value
from fastspeech_spe.text.rules import Match, Rules, before, follows, one_of, precedes, word_set

RULES = Rules()

_RULERS = word_set("""
    Abbas Adrian Afonso Ahmed Albert Alexander Alexios Alfonso Amadeus Amenemhat Amenhotep Anne
    Antiochus Artaxerxes Augustus Baldwin Basil Bayezid Benedict Boniface Boris Callixtus Cambyses
    Carl Carlos Casimir Catherine Celestine Charles Christian Clement Cleopatra Conrad Constantine
    Cyrus Darius David Edmund Edward Elizabeth Emmanuel Eric Eugene Faisal Felipe Ferdinand Francis
    Frederick Friedrich George Gregory Gustaf Gustav Gustavus Haakon Harald Harold Hassan Heinrich
    Henri Henry Honorius Hussein Innocent Isabel Isabella Ivan James John Joseph Julius Justinian
    Karl Leo Leonidas Leopold Louis Ludwig Mahmud Manuel Margrethe Martin Mary Maximilian Mehmed
    Mehmet Michael Mithridates Moctezuma Mohammed Montezuma Muhammad Murad Napoleon Nebuchadnezzar
    Nicholas Olaf Oscar Otto Paul Pedro Peter Philip Philippe Pius Ptolemy Rainier Rama Rameses
    Ramesses Ramses Richard Robert Rudolf Sargon Seleucus Selim Senusret Seti Shalmaneser Sigismund
    Sixtus Stephen Suleiman Theodosius Thomas Thutmose Umberto Urban Valdemar Victor Vladimir
    Wenceslaus Wilhelm William Xerxes
""")
_ROYAL = one_of("King Queen Pope Emperor Empress Tsar Czar Kaiser Prince Sultan Pharaoh")
_REIGNS = one_of("""
    ruled reigned died succeeded abdicated ascended conquered invaded founded became inherited
    throne reign crowned dynasty kingdom empire king queen pope emperor pharaoh
""")
_ENDS_HEADING = r"[.:)-]? ?(?:$|\n)|[.:)-] ?[A-Z]| - "
_NUMBERED = word_set("""
    war chapter part act scene volume book section article title type class phase stage grade level
    episode bowl appendix table figure psalm canto schedule division chapters parts volumes tier
    lesson unit annex plate number series season round
""")
_ROMAN = r"(?=[IVXLCDM])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})(?<=[IVXLCDM])"


def _is_rulers(match: Match, name: str) -> bool:
    numeral = match[1]
    if not name.istitle() or numeral.strip("IVX"):
        return False
    if follows(match, rf"{_ROYAL} (?:[A-Z]\w+ ){{1,2}}"):
        return True
    if len(numeral) > 1:
        # Older books write an ordinal with a dot; an heir has a first name and a surname.
        regal = follows(match, rf"\b{_REIGNS}\b[^.]*") or precedes(match, rf"[^.]*\b{_REIGNS}\b")
        heir = numeral in ("II", "III", "IV") and _RULERS.intersection(before(match).split()[-3:])
        return name.lower() not in _NUMBERED and bool(name in _RULERS or match[2] or regal or heir)
    if name not in _RULERS:
        return False
    # It may still be the pronoun, or an initial.
    subject = r"^|[.!?] |\n|\b(?:of|by|under) |[a-z] [IVX]+(?:,|,? and|,? or) "
    opens = numeral != "I" or follows(match, rf"(?:{subject})\w+ ")
    closes = match[2] or precedes(match, rf"\.?$|[,;)\n]|'s| (?:of|is|and|has|{_REIGNS})\b")
    return bool(closes) or (opens and not precedes(match, rf"\.{NAME}"))


def _counts(match: Match, previous: str) -> bool:
    numeral = match[1]
    small = not numeral.strip("IVX")
    if previous.lower() in _NUMBERED:
        pronoun = numeral == "I" and previous.islower() and precedes(match, " [a-z]")
        return not pronoun and (small or (roman_value(numeral) < 100 and numeral != "L"))
    if len(numeral) == 1:
        return False
    if numeral.islower():
        return numeral in ("ii", "iii") or precedes(match, r"\)")
    if follows(match, r"(?:^|\n)[ #]*") and precedes(match, _ENDS_HEADING):
        return (small and numeral != "XXX") or len(numeral) > 3
    if numeral in ("IV", "XX", "XXX"):
        return follows(match, r"\w [A-Z]\w+ |^[A-Z]\w\w\w+ ")
    return small or len(numeral) > 4


@RULES.reads(
    r"[IVXLCDMivx]\b(?<![^\WA-Zivx].)",
    rf"(?<![\w'.&/-])({_ROMAN}|ii|iii|iv|vii?i?|ix|xii?i?)\b"
    rf"(?![&{LETTER}]|-[^\sA-Z]|-[A-Z](?![a-z])|'[^s]|\.[A-Z])(\.(?= [a-z]|,))?",
)
def _roman(match: Match) -> str:
    value = roman_value(match[1])
    previous = re.split(r"\W", before(match).rstrip(", " if value in (2, 3, 4) else " "))[-1]
    if _is_rulers(match, previous):
        return f"the {ordinal(str(value))}"
    if not _counts(match, previous):
        return match[0]
    return str(value) if value > 1000 else cardinal(str(value))  # a later rule reads a year
