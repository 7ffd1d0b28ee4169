"""Articulatory features, which tell how alike two phones are."""

from collections.abc import Iterable
from functools import cache

from fastspeech_spe.phones.ipa import SYLLABIC, Phone

Features = dict[str, float]  # one that is absent is 0

# The IPA's chart. A cell holds the voiceless letter, then the voiced. The columns are bilabial,
# labiodental, dental, alveolar, postalveolar, retroflex, palatal, velar, uvular, pharyngeal and
# glottal. Values are scaled so that a difference of 1 is about as audible in any feature.
_PLACES = (0, 0.3, 0.9, 1.2, 1.6, 1.7, 1.9, 2.7, 3.0, 3.2, 3.4)
_CONSONANTS: list[tuple[str, Features]] = [
    ("pb -- -- td -- ʈɖ cɟ kɡ qɢ ʡ- ʔ-", {}),
    ("ʘɓ -- ǀ- ǃɗ ǂ- -ᶑ ǁʄ -ɠ -ʛ -- --", {"ingressive": 0.3}),
    ("-m -ɱ -- -n -- -ɳ -ɲ -ŋ -ɴ -- --", {"sonorant": 1, "nasal": 1}),
    ("-- -- -- -- tʃ/dʒ -- -- -- -- -- --", {"aperture": 0.4, "sibilant": 1}),
    ("-- -- -- sz ʃʒ ʂʐ ɕʑ -- -- -- --", {"aperture": 0.9, "sibilant": 1}),
    ("ɸβ fv θð -- -- -- çʝ xɣ χʁ ħʕ hɦ", {"aperture": 0.9}),
    ("-- -- -- ɬɮ -- -- -- ɧ- -- ʜʢ --", {"aperture": 0.9, "lateral": 0.3}),
    ("-ʙ -ⱱ -- -r -- -- -- -- -ʀ -- --", {"aperture": 0.8, "sonorant": 1, "rhotic": 0.6}),
    ("-- -- -- -ɾ -ɺ -ɽ -- -- -- -- --", {"aperture": 0.6, "sonorant": 1, "rhotic": 0.6}),
    ("-- -- -- -- -ɹ -ɻ -- -- -- -- --", {"aperture": 1.2, "sonorant": 1, "rhotic": 0.6}),
    ("-- -- -- -l -ɫ -ɭ -ʎ -ʟ -- -- --", {"aperture": 1.2, "sonorant": 1, "lateral": 0.8}),
    ("-- -ʋ -- -- -- -- -j -ɰ -- -- --", {"aperture": 1.2, "sonorant": 1}),
    ("-- -- -- -- -- -- -ɥ ʍw -- -- --", {"aperture": 1.2, "sonorant": 1, "round": 0.5}),
]
# From close to open. The columns are front, central and back; a cell is unrounded, then rounded.
_VOWELS = ("iy ɨʉ ɯu", "ɪʏ ᵻ- -ʊ", "eø ɘɵ ɤo", "-- ə- --", "ɛœ ɜɞ -ɔ", "æ- ʌ- --", "-ɶ a- ɑɒ")
# Letters that lie off the grid: the one that each is like, and how it differs.
_ALSO: dict[str, tuple[str, Features]] = {
    "ɐ": ("ə", {"aperture": 0.3}),
    "a": ("a", {"back": 0.2}),
    "ɪ": ("ɪ", {"back": 0.15, "aperture": -0.05}),
    "ʊ": ("ʊ", {"back": -0.15, "aperture": -0.05}),
    "ɚ": ("ə", {"rhotic": 0.6}),
    "ʁ": ("ʁ", {"rhotic": 0.6, "sonorant": 0.6, "place": -0.6}),
    "ʀ": ("ʀ", {"place": -0.6}),
    "ç": ("ç", {"sibilant": 0.6}),
    "ʝ": ("ʝ", {"sonorant": 0.6}),
    "aɪ": ("a", {"glide": -0.6}),
    "aʊ": ("a", {"glide": 0.6}),
    "ɔɪ": ("ɔ", {"glide": -0.6}),
    "eɪ": ("e", {"glide": -0.3}),
    "oʊ": ("o", {"glide": 0.3}),
}
_MARKS: dict[str, Features] = {
    "ː": {"length": 0.15},
    "ˑ": {"length": 0.1},
    "\u0303": {"nasal": 0.3},
    "ʲ": {"palatal": 0.2},
    "˞": {"rhotic": 0.3},
    SYLLABIC: {"syllabic": 0.3},
}
_OTHER_MARK = 0.1
# By the stress that is wanted, then by the one at hand.
_STRESS_COSTS = {"": {"ˌ": 0.1, "ˈ": 0.2}, "ˈ": {"ˌ": 0.1, "": 0.2}, "ˌ": {"ˈ": 0.1, "": 0.15}}
_TONE_COST = 0.5  # as much as a neighbouring vowel: tones tell words apart


def _chart() -> dict[str, Features]:
    chart: dict[str, Features] = {}
    for row, manner in _CONSONANTS:
        for place, cell in zip(_PLACES, row.split(), strict=True):
            for voiced, letters in enumerate(cell.split("/") if "/" in cell else cell):
                chart[letters] = manner | {"place": place, "voiced": 0.7 * voiced}
    vowel: Features = {"syllabic": 2, "sonorant": 1, "voiced": 0.7, "place": 2.4}
    for height, row in enumerate(_VOWELS):
        for back, cell in enumerate(row.split()):
            for rounded, letter in enumerate(cell):
                own = {"aperture": 1.4 + 0.3 * height, "back": 0.55 * back, "round": 0.4 * rounded}
                chart[letter] = vowel | own
    del chart["-"]
    for letters, (like, change) in _ALSO.items():
        chart[letters] = _plus(chart[like], change)
    return chart


def _plus(a: Features, b: Features) -> Features:
    return {name: a.get(name, 0) + b.get(name, 0) for name in a | b}


LETTERS = _chart()


@cache
def features(token: str) -> Features:
    """A letter that the IPA lacks counts as a schwa, so that every token has features."""
    phone = Phone.of(token)
    found = LETTERS.get(phone.letters, LETTERS["ə"])
    for mark in phone.marks:
        found = _plus(found, _MARKS.get(mark, {mark: _OTHER_MARK}))
    return found


def _distance(wanted: str, other: str) -> float:
    a, b, ours, theirs = features(wanted), features(other), Phone.of(wanted), Phone.of(other)
    apart = sum(abs(a.get(name, 0) - b.get(name, 0)) for name in a | b)
    stress = _STRESS_COSTS[ours.stress or "ˈ" * bool(ours.tone)].get(theirs.stress, 0)
    return round(apart + stress + _TONE_COST * (ours.tone != theirs.tone), 6)


def nearest(token: str, known: Iterable[str]) -> str:
    """The phone among `known` that is most like `token`, whatever their order."""
    return min(known, key=lambda other: (_distance(token, other), other))
