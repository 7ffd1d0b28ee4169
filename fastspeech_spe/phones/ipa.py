"""How a phone is spelled as a token: a stress mark, a letter or a pair, its marks, and a tone.

Where a token starts depends on two code points alone, that one and the one before it. So a graph
that is given espeak-ng's code points can find our tokens with table look-ups.
"""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

# English's diphthongs and affricates. Any others are two tokens. No pair ends as another begins.
PAIRS = ("aɪ", "aʊ", "eɪ", "oʊ", "ɔɪ", "tʃ", "dʒ")
VOWELS = "iyɨʉɯuɪʏᵻʊeøɘɵɤoəɚɛœɜɞʌɔæɐaɶɑɒ"
STRESSES = {"0": "", "1": "ˈ", "2": "ˌ"}
SYLLABIC = "\u0329"
MARKS = "\u02b0-\u02b8\u02bc\u02c0\u02d0\u02d1\u02de\u02e0-\u02e4\u0300-\u036f\u1d5d"

_ENGLISH = """
    AA ɑ AE æ AH ʌ AO ɔ AW aʊ AY aɪ EH ɛ ER ɚ EY eɪ IH ɪ IY i OW oʊ OY ɔɪ UH ʊ UW u
    B b CH tʃ D d DH ð F f G ɡ HH h JH dʒ K k L l M m N n NG ŋ P p R ɹ S s SH ʃ T t TH θ V v W w
    Y j Z z ZH ʒ
""".split()  # noqa: SIM905
# Each of ARPAbet's 69 symbols, with its token.
ARPABET = {
    name + digit: mark + letters
    for name, letters in zip(_ENGLISH[::2], _ENGLISH[1::2], strict=True)
    for digit, mark in (STRESSES if letters[0] in VOWELS else {"": ""}).items()
} | {"AH0": "ə"}

# Other spellings of one sound. Ties and the mark of a diphthong's glide tell nothing new.
_USUAL = str.maketrans(
    {"g": "ɡ", "ε": "ɛ", "ɝ": "ɚ", "ᵐ": "m", "ⁿ": "n", "ᵑ": "ŋ", ":": "ː", "'": "ˈ"}
    | {"ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ", "ʤ": "dʒ", "ʨ": "tɕ", "ʥ": "dʑ"}
    | dict(zip("˩˨˧˦˥", "12345", strict=True))
    | dict.fromkeys("\u0361\u035c\u032f")
)
_PHONE = rf"([ˈˌ]?)({'|'.join(PAIRS)}|[^\W\d_ˈˌ{MARKS}])([{MARKS}]*)(\d*)"


class Phone(NamedTuple):
    stress: str
    letters: str
    marks: str  # length, nasality, palatalisation and the like
    tone: str  # digits

    @staticmethod
    @cache
    def of(token: str) -> "Phone":
        match = re.fullmatch(_PHONE, token)
        return Phone(*match.groups()) if match else Phone("", token, "", "")

    @property
    def sound(self) -> str:
        """The token without stress or tone."""
        return self.letters + self.marks

    @property
    def syllabic(self) -> bool:
        return self.letters[0] in VOWELS or SYLLABIC in self.marks


def to_ipa(token: str) -> str:
    """ARPAbet as IPA. No other token has capitals, so any other stays as it is."""
    return ARPABET.get(token, token)


def split_phones(ipa: str) -> tuple[str, ...]:
    """The tokens of one word. A stress mark moves on to the next vowel; a tone takes its place."""
    text = unicodedata.normalize("NFD", ipa).replace("c\u0327", "ç").translate(_USUAL)
    text = re.sub(r"(?<![^\sˈˌ])ʲ", "j", text)  # with no phone to mark, it is the glide itself
    tokens, pending = [], ""
    for stress, letters, marks, tone in re.findall(_PHONE, text):
        pending = stress or pending
        stress = ""
        if letters[0] in VOWELS or SYLLABIC in marks:
            stress, pending = pending, ""
        tokens.append(stress * (not tone) + letters + "".join(dict.fromkeys(marks)) + tone)
    return tuple(tokens)
