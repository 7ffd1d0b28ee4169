"""Our front end's words, spelled in the phonemes that Kokoro was trained on."""

import re
from collections.abc import Sequence

from fastspeech_spe.text.rules import table, word_set
from fastspeech_spe.tokens import GAP, Word

SYMBOLS = table("""
    AA=ɑ, AE=æ, AH=ʌ, AH0=ə, AO=ɔ, AW=W, AY=I, EH=ɛ, ER=ɜɹ, ER0=əɹ, EY=A, IH=ɪ, IY=i, OW=O, OY=Y
    UH=ʊ, UW=u, CH=ʧ, DH=ð, G=ɡ, HH=h, JH=ʤ, NG=ŋ, R=ɹ, SH=ʃ, TH=θ, Y=j, ZH=ʒ
""")
PAIRS = table("aɪ=I, aʊ=W, eɪ=A, oʊ=O, ɔɪ=Y, tʃ=ʧ, dʒ=ʤ")
STRESS = {"1": "ˈ", "2": "ˌ"}
VOWELS = "ɑæʌəɔWIɛɜAɪiOYʊu"
# CMUdict stresses nearly every word. Kokoro expects these weakened, or it stresses them all.
UNSTRESSED = word_set("""
    the to of and that is was it in for you we he she be are have has had can there with they this
    at as his her from or by my your their would could will were been than it's its if am we're
    you're they're he's she's that's there's you'll we'll you've we've
""")
WEAK = word_set("""
    i i'm i'll i've i'd not what what's but on our should some them so go how who why when where
    which me him us up get got
""")


def english(words: Sequence[Word]) -> str:
    parts = []
    for word, following in zip(words, [*words[1:], None], strict=True):
        ahead = following.tokens[0] if following and word.after == GAP else ""
        parts.append(_word(word, ahead) + word.after.strip())
    return " ".join(parts)


def _word(word: Word, ahead: str) -> str:
    """`ahead` is the next word's first phone, or empty before a pause."""
    if word.tokens in (("AH0",), ("AE1", "N")) and ahead:
        return "ɐ" + "n" * (len(word.tokens) - 1)
    if word.text == "to" and ahead:
        return "tʊ" if ahead[0] in "AEIOU" else "tə"
    said = "".join(
        STRESS.get(phone[-1], "")
        + (SYMBOLS.get(phone) or SYMBOLS.get(phone.rstrip("012"), phone.lower()))
        for phone in word.tokens
    )
    if word.text == "and":
        said = "ænd"
    elif word.text in WEAK or (word.text in UNSTRESSED and not ahead):
        said = said.replace("ˈ", "ˌ") if ahead or word.text in UNSTRESSED else said
    elif word.text in UNSTRESSED:
        said = said.replace("ˈ", "")
    said = re.sub(f"(?<=[{VOWELS}ɹ])t(?!ən)(?=[{VOWELS}])", "T", said)  # a flap
    return re.sub(f"(?<=[^{VOWELS}ˈˌ])ə(?=l[zd]?$)", "ᵊ", said)  # a syllabic l


def other(words: Sequence[Word]) -> str:
    """Kokoro learned these languages from espeak-ng, as we do, with one letter for each pair."""

    def spelled(token: str) -> str:
        return re.sub("|".join(PAIRS), lambda pair: PAIRS[pair[0]], token)

    return " ".join("".join(map(spelled, word.tokens)) + word.after.strip() for word in words)
