"""An English word's phones: from the dictionary, from a stem that it knows, or guessed."""

import re
from collections.abc import Callable
from functools import lru_cache

from fastspeech_spe.text.english.dictionary import (
    ADDITIONS,
    PARTS,
    Phones,
    letter_names,
    look_up,
)
from fastspeech_spe.text.notation import is_vowel
from fastspeech_spe.text.rules import table

SURE_PART = 40  # of 100; a compound with a less sure part is better guessed whole
# Where the dictionaries give a rarer reading or none, as for interjections and some places.
_USUAL = table("""
    live=L IH1 V, lives=L AY1 V Z, lead=L IY1 D, read=R IY1 D, wind=W IH1 N D, winds=W IH1 N D Z
    wound=W UW1 N D, tears=T IH1 R Z, sow=S OW1, re=R IY1, miz=M IH1 Z, bass=B EY1 S
    messieurs=M EH1 S ER0 Z, dove=D AH1 V, cetera=S EH1 T ER0 AH0, mille=M IH1 L
    psst=P S T, pst=P S T, pfft=P F T, pff=P F, brr=B ER1, grr=G ER1, shh=SH, sh=SH, tsk=T IH1 S K
    hm=HH AH1 M, hmm=HH AH1 M, mm=AH1 M, mmm=AH1 M, mhm=AH0 M HH AH1 M, hmph=HH AH1 M F, zzz=Z
    aww=AO1, eww=IY1 UW0, argh=AA1 R G, umm=AH1 M, erm=ER1 M, ahh=AA1, ohh=OW1, uhh=AH1, meh=M EH1
    islington=IH1 Z L IH0 NG T AH0 N, southwark=S AH1 DH ER0 K, holborn=HH OW1 B ER0 N
    marylebone=M AA1 R L AH0 B AH0 N, chiswick=CH IH1 Z IH0 K, bicester=B IH1 S T ER0
    woolwich=W UH1 L IH0 CH, dulwich=D AH1 L IH0 CH, alnwick=AE1 N IH0 K
""")
# Words whose accent or apostrophe changes their sound. The reading rules mark them with ALTERED.
MARKED = table("""
    resume=R EH1 Z AH0 M EY2, resumes=R EH1 Z AH0 M EY2 Z, expose=EH2 K S P OW0 Z EY1
    exposes=EH2 K S P OW0 Z EY1 Z, mate=M AA1 T EY2, nestle=N EH1 S L IY0, sake=S AA1 K EY2
    rose=R OW0 Z EY1, pate=P AA0 T EY1, lame=L AE0 M EY1
    th=DH AH0, em=AH0 M, im=IH0 M, er=ER0, cause=K AH0 Z, an=AH0 N, ol=OW1 L
    n=AH0 N, o=AH0, t=T AH0, e=IY0
""")
_ENDINGS = table("""
    's=Z, s=Z, es=Z, ed=D, 'd=D, 'll=AH0 L, 've=AH0 V, 're=ER0, ing=IH0 NG, ly=L IY0, ness=N AH0 S
    less=L AH0 S, ful=F AH0 L, ment=M AH0 N T, ship=SH IH2 P, able=AH0 B AH0 L, ers=ER0 Z
""")
_BEGINNINGS = table("un=AH0 N, non=N AA2 N, mis=M IH0 S, over=OW2 V ER0, under=AH2 N D ER0")
_BRITISH = {
    r"(?<=..)our": "or",
    "is(?=e[sdr]?$|ing|ation)": "iz",
    "ys(?=e|ing)": "yz",
    "tre$": "ter",
}


def inflect(stem: Phones, ending: str) -> Phones:
    phones, last = tuple(_ENDINGS[ending].split()), stem[-1]
    if phones == ("Z",) and last in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return (*stem, "IH0", "Z")
    if phones == ("D",) and last in ("T", "D"):
        return (*stem, "IH0", "D")
    if phones in (("Z",), ("D",)) and last in ("P", "T", "K", "F", "TH", "S", "SH", "CH"):
        return (*stem, "S" if phones == ("Z",) else "T")
    return stem + phones[phones[0] == last == "L" :]


def _known(word: str) -> Phones:
    if word in _USUAL:
        return tuple(_USUAL[word].split())
    if len(word) == 1 and word != "a":
        return letter_names(word)
    return look_up(word) or ADDITIONS.first(word)


def _stems(word: str, ending: str) -> list[str]:
    """How the word might be spelled without its ending: hoped, stopped, tried, walked."""
    stem = word.removesuffix(ending)
    if stem == word or "'" in ending:
        return [stem] * (stem != word)
    stems = [re.sub("i$", "y", stem)]
    if ending == "es" and not re.search("[sxzhoi]$", stem):
        return []
    if ending[0] in "aei" and ending != "es":
        silent_e = re.search("[^aeiou][aeiouy][^aeiouwxy]$|[cgsuvz]$", stem)
        stems.insert(0 if silent_e else 1, f"{stem}e")
        stems.append(re.sub(r"(.)\1$", r"\1", stem))
    return [stem for stem in stems if len(stem) > (2 if ending == "s" else 3)]


def from_stem(word: str, known: Callable[[str], Phones]) -> Phones:
    """The phones of a `known` word with an ending; empty if `word` is no such thing."""
    for ending in _ENDINGS:
        for stem in _stems(word, ending):
            if phones := known(stem):
                return inflect(phones, ending)
    return ()


def derived(word: str, known: Callable[[str], Phones]) -> Phones:
    """From a `known` word's American spelling, stem, or form without a prefix."""
    american = word
    for british, spelling in _BRITISH.items():
        american = re.sub(british, spelling, american)
    if phones := known(american) or from_stem(word, known) or from_stem(american, known):
        return phones
    for beginning, sound in _BEGINNINGS.items():
        rest = word.removeprefix(beginning)
        if 4 < len(rest) < len(word) and (phones := known(rest) or from_stem(rest, known)):
            return (*sound.split(), *phones)
    return ()


def altered(word: str) -> Phones:
    """One of MARKED, or a word such as "makin'" that has dropped its g."""
    if word in MARKED:
        return tuple(MARKED[word].split())
    return (*pronounce(word + "g")[0][:-1], "N")


def joined(head: str, tail: str) -> Phones:
    """Two of CMUdict's words as one, with the stress on the first."""
    if tail in ("man", "men"):
        return (*look_up(head), "M", "AH0", "N")
    return look_up(head) + tuple(phone.replace("1", "2") for phone in look_up(tail))


def compound(word: str) -> Phones:
    """The phones of two words that are known to keep their sounds when joined; or else empty."""
    best, phones = SURE_PART - 1, tuple[str, ...]()
    for cut in range(3, len(word) - 2):
        head, tail = word[:cut], word[cut:]
        if (first := PARTS.first(head)) and (second := PARTS.first(tail)):
            sure = min(int(first[0]), int(second[1]))
            best, phones = (sure, joined(head, tail)) if sure > best else (best, phones)
    return phones


@lru_cache(maxsize=16384)
def pronounce(word: str) -> tuple[Phones, bool]:
    """The phones of a word of a to z and apostrophes, and whether they were guessed."""
    if phones := _known(word) or derived(word, look_up) or derived(word, _known):
        return phones, False
    stem, apostrophe, ending = word.rpartition("'")
    if stem and apostrophe + ending in _ENDINGS:
        phones, guessed = pronounce(stem)
        return inflect(phones, apostrophe + ending), guessed
    for kept in (r"\1\1", r"\1"):  # "goooood", "sooooo"
        if phones := _known(re.sub(r"(.)\1{2,}", kept, word)):
            return phones, True
    if phones := compound(word):
        return phones, True
    if re.search("[aeiouy]", word):
        from fastspeech_spe.text.english.letter_to_sound import bundled_model

        phones = bundled_model()(word)
    return phones if any(map(is_vowel, phones)) else letter_names(word), True
