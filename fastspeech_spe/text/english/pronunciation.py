"""An English word's phones: from the dictionary, from a stem that it knows, or guessed."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from fastspeech_spe.text.english.dictionary import (
    ADDITIONS,
    CMUDICT,
    PARTS,
    Phones,
    letter_names,
    look_up,
)
from fastspeech_spe.text.notation import is_vowel
from fastspeech_spe.text.rules import table, word_set

SURE_PART = 40  # of 100; a compound with a less sure part is better guessed whole
# Where the dictionaries give a rarer reading or none: interjections, and places that defy spelling.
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

# Spelled alike as noun or adjective and as verb; the dictionary has both.
_NOUN_OR_VERB = word_set("""
    abuse addict advocate alternate appropriate associate attribute close combat compound conduct
    conflict console content contest contract contrast convert convict coordinate decrease defect
    delegate deliberate desert digest duplicate elaborate escort estimate excuse extract
    graduate import incline increase insert insult moderate object perfect permit present produce
    progress project protest rebel record refund refuse reject separate subject survey suspect
    transport use
""")
_MOSTLY_VERBS = word_set("refuse produce convert reject insert extract closes uses")
_SUBJECT = "i|you|we|they|he|she|it|who"
_MODAL = r"to|will|would|shall|should|can|cannot|could|may|might|must|do|does|did|\w+n't|\w+'ll"
_BEFORE_VERB = f"(?:{_SUBJECT}|{_MODAL}|please|let's|never)"
_BEFORE_NOUN = "(?:a|an|the|my|your|his|her|its|our|their|no|any|of|in|for|on|some|every|many)"
_OBJECT = "the|a|an|my|your|his|her|its|our|their|this|these|those|it|them|him|me|us"
_HAVE_OR_BE = r"(?:have|has|had|having|was|were|been|be|is|are|being|\w+'ve|well|widely)"
# A word's other reading, and the "previous next" words that call for it.
_IN_CONTEXT = {
    "read": ("R EH1 D", f"(?:{_HAVE_OR_BE}|he|she|already|once) .*|.* (?:yesterday|by)"),
    "live": (
        "L AY1 V",
        f"(?:{_HAVE_OR_BE}|{_BEFORE_NOUN}|go|goes|went) .*|.* (?:music|show|stream|broadcast)",
    ),
    "lives": (
        "L IH1 V Z",
        f"(?:{_SUBJECT}|still) .*|(?!{_BEFORE_NOUN} |save).* (?:in|on|at|with|near|t?here|alone)",
    ),
    "lead": ("L EH1 D", "of .*|.* (?:pipes?|paint|poisoning|pencils?|bullets?|acid)"),
    "wind": ("W AY1 N D", f"{_BEFORE_VERB} .*|(?!the ).* (?:up|down)"),
    "winds": ("W AY1 N D Z", f"(?:{_SUBJECT}) .*|.* (?:up|down|its|through)"),
    "wound": ("W AW1 N D", f"(?!{_BEFORE_NOUN} ).* (?:up|down|around|round|its)"),
    "tear": ("T IH1 R", "(?:a|single) (?!in).*|.* (?:gas|drops?)"),
    "tears": ("T EH1 R Z", f"(?:{_SUBJECT}) .*"),
    "bow": ("B OW1", ".* (?:and|ties?|strings?)"),
    "used": ("Y UW1 S T", "(?:i|you|we|they|he|she|there|get|got|getting|am|i'm) to"),
}
HOMOGRAPHS = frozenset({*_IN_CONTEXT, *_NOUN_OR_VERB, *(word + "s" for word in _NOUN_OR_VERB)})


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


def joined(head: str, tail: str) -> Phones:
    """Two of CMUdict's words as one, with the stress on the first."""
    if tail in ("man", "men"):
        return (*look_up(head), "M", "AH0", "N")
    return look_up(head) + tuple(phone.replace("1", "2") for phone in look_up(tail))


def compound(word: str, parts: Callable[[str], Sequence[str]] = PARTS.first) -> Phones:
    """The phones of two words that are known to keep their sounds when joined; or else empty."""
    best, phones = SURE_PART - 1, tuple[str, ...]()
    for cut in range(3, len(word) - 2):
        head, tail = word[:cut], word[cut:]
        if (
            parts(head)
            and parts(tail)
            and (sure := min(int(parts(head)[0]), int(parts(tail)[1]))) > best
        ):
            best, phones = sure, joined(head, tail)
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


def _verb_likeness(phones: Phones) -> tuple[bool, bool, bool]:
    """reCORD against REcord, estimATE against estimate, uze against use."""
    vowels = list(filter(is_vowel, phones))
    return "1" not in vowels[0], vowels[-1][:2] == "EY", phones[-1] == "Z"


def homograph(word: str, previous: str, following: str) -> Phones:
    """The reading of one of HOMOGRAPHS that its neighbours suggest; "" is no neighbour."""
    if word in _IN_CONTEXT:
        other, context = _IN_CONTEXT[word]
        return (
            tuple(other.split())
            if re.fullmatch(context, f"{previous} {following}")
            else _known(word)
        )
    stem = word if word in _NOUN_OR_VERB else word[:-1]
    verb = not re.fullmatch(_BEFORE_NOUN, previous) and (
        {word, stem} & _MOSTLY_VERBS
        or re.fullmatch(_BEFORE_VERB, previous)
        or re.fullmatch(_OBJECT, following)
    )
    phones = (max if verb else min)(CMUDICT.entries(stem), key=_verb_likeness)
    return phones if stem == word else inflect(phones, "s")
