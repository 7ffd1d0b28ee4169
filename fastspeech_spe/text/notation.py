"""Phones as people write them, in ARPAbet or IPA."""

import re
import unicodedata

from fastspeech_spe.errors import UserError
from fastspeech_spe.phones import ARPABET, LETTERS, Phone, nearest, split_phones, to_ipa
from fastspeech_spe.text.rules import any_of, table
from fastspeech_spe.tokens import Tokens

IPA_ONLY = "[ɐ-ʯˈˌː]"  # a letter or mark that ordinary spelling lacks
_NAMES = sorted({symbol.rstrip("012") for symbol in ARPABET})
_ALIASES = table("AX=AH0, AXR=ER0, IX=IH0, H=HH, DX=D")  # from other dialects of ARPAbet
_IPA = table("""
    ɑ=AA, ɒ=AA, a=AA, æ=AE, ʌ=AH, ɐ=AH, ə=AH0, ɔ=AO, aʊ=AW, aɪ=AY, ɛ=EH, e=EH, ɝ=ER, ɜ=ER, ɜr=ER
    ɜɹ=ER, ɚ=ER0, eɪ=EY, ɪ=IH, i=IY, oʊ=OW, əʊ=OW, o=OW, ɔɪ=OY, ʊ=UH, u=UW, b=B, tʃ=CH, ʧ=CH, d=D
    ð=DH, f=F, ɡ=G, g=G, h=HH, dʒ=JH, ʤ=JH, k=K, l=L, ɫ=L, m=M, n=N, ŋ=NG, p=P, ɹ=R, r=R, s=S, ʃ=SH
    t=T, ɾ=T, θ=TH, v=V, w=W, j=Y, z=Z, ʒ=ZH, ˈ=1, '=1, ˌ=2
""")


def is_vowel(phone: str) -> bool:
    return phone[0] in "AEIOU"


def _is_phone(symbol: str) -> bool:
    name = symbol.rstrip("012")
    return name in _NAMES and len(symbol) - len(name) <= is_vowel(name)


def _arpabet(written: str) -> list[str]:
    return [_ALIASES.get(symbol, symbol) for symbol in written.upper().strip("/[]{} ").split()]


def is_ipa(written: str) -> bool:
    """It has letters that only the IPA has, or lies between slashes and is not ARPAbet."""
    if re.search(f"{IPA_ONLY}|^/[^A-Z0-9 ]+/$", written):
        return True
    arpabet = all(map(_is_phone, _arpabet(written))) or re.search(r"\b[aeiou][a-z][012] ", written)
    return bool(re.fullmatch("/[^A-Z]+/", written)) and not arpabet


def looks_like_phones(written: str) -> bool:
    """Whether `written` is meant as phones, perhaps with a slip, rather than as words."""
    symbols = _arpabet(written)
    if is_ipa(written):
        return True
    if not all(re.fullmatch(r"[A-Z]{1,3}\d?", symbol) for symbol in symbols):
        return False
    stressed = any(re.fullmatch(r"[AEIOU][A-Z]\d", symbol) for symbol in symbols)
    known = sum(map(_is_phone, symbols))
    return stressed or (2 * known > len(symbols) > 1 and max(map(len, written.split())) > 1)


def _nearest_english(letter: str) -> str:
    if letter not in LETTERS:
        return letter
    near = nearest(letter, ARPABET.values())
    return next(symbol for symbol in ARPABET if ARPABET[symbol] == near).rstrip("012")


def _from_ipa(written: str) -> list[str]:
    sounds = "".join(
        c for c in unicodedata.normalize("NFD", written) if not unicodedata.combining(c)
    )
    phones, stress = [], ""
    for symbol in re.findall(rf"{any_of(_IPA)}|[^/\[\]ːˑʰʲʷ‿. ]", sounds):
        phone = _IPA.get(symbol) or _nearest_english(symbol)
        if phone in "12":
            stress = phone
        elif is_vowel(phone):
            phones.append(phone[:2] + (stress or phone[2:]))
            stress = ""
        else:
            phones.append(phone)
    return phones


def as_arpabet(written: str) -> Tokens:
    """English's tokens. Where no vowel has the primary stress, the first unmarked gets it."""
    phones = _from_ipa(written) if is_ipa(written) else _arpabet(written)
    if wrong := [phone for phone in phones or [written] if not _is_phone(phone)]:
        raise UserError(
            f"'{wrong[0]}' in '{written}' is not a phone. Use {' '.join(_NAMES)}, "
            "with 0, 1 or 2 after a vowel for its stress."
        )
    for index, phone in enumerate(phones):
        if is_vowel(phone) and phone.isalpha():
            phones[index] += "0" if "1" in "".join(phones) else "1"
    return tuple(phones)


def as_ipa(written: str) -> Tokens:
    """The tokens of any other language."""
    if not is_ipa(written):
        return tuple(map(to_ipa, as_arpabet(written)))
    tokens = split_phones(written)
    if wrong := [t for t in tokens or [written] if Phone.of(t).letters not in LETTERS]:
        raise UserError(f"'{wrong[0]}' in '{written}' is not a letter of the IPA.")
    return tokens
