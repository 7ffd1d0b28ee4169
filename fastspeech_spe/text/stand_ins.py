"""What a voice says in place of a token that it never heard in training."""

import unicodedata
from collections.abc import Collection, Iterator

from fastspeech_spe.errors import UserError
from fastspeech_spe.phones import ARPABET, Phone, nearest
from fastspeech_spe.text.rules import table

# Among English's own phones, those that its listeners confuse, nearest first; + joins two that are
# said in turn.
_NEIGHBOURS = table("""
    AA=AO AH AE, AE=EH AA AH, AH=AA UH EH IH, AO=AA OW AH, AW=AA+UH AA+W AA AO, AY=AA+IY AA+Y AA EY
    EH=AE IH EY, ER=AH+R R AH, EY=EH+IY EH IY, IH=IY EH AH, IY=IH EY, OW=AO UH UW
    OY=AO+IY OW+IY AO+IH AO OW, UH=UW AH OW, UW=UH OW
    B=P D V, CH=T+SH SH JH T, D=T B G, DH=TH D V Z, F=TH V P, G=K D B, HH=F TH K, JH=D+ZH CH ZH D
    K=G T P, L=R W N, M=N NG B, N=M NG D, NG=N M G, P=B T K, R=ER L W, S=Z SH TH, SH=ZH S CH
    T=D K P, TH=F DH S T, V=F DH B, W=UW UH V L, Y=IY IH L, Z=S ZH DH, ZH=SH Z JH
""")
_ENGLISH = {token: symbol for symbol, token in ARPABET.items()}
_STRESSES = {"0": "021", "1": "120", "2": "210"}  # nearest first
_LETTERS = {
    "q": "k",
    "x": "ks",
    "z": "s",
    "j": "g",
    "ς": "σ",
    "ß": "ss",
    "æ": "ae",
    "œ": "oe",
    "ø": "o",
}


def _english_near(symbol: str, heard: Collection[str]) -> Iterator[tuple[str, ...]]:
    """The same phone under another stress, its neighbours, then theirs."""
    name = symbol.rstrip("012")
    queue = [name]
    for names in queue:  # it grows as it is read
        stress, phones = symbol[len(name) :] or "0", []
        for phone in names.split("+"):
            forms = [ARPABET.get(phone) or ARPABET[phone + s] for s in _STRESSES[stress]]
            phones.append(next((form for form in forms if form in heard), forms[0]))
            stress = "0"
        yield tuple(phones)
        queue += [near for near in _NEIGHBOURS.get(names, "").split() if near not in queue]


def _phones_near(token: str, heard: Collection[str]) -> Iterator[tuple[str, ...]]:
    if all(phone in _ENGLISH for phone in (token, *heard)):
        yield from _english_near(_ENGLISH[token], heard)
    stress, letters, marks, tone = Phone.of(token)
    near = nearest(token, heard)
    if len(letters) == 2 and Phone.of(near).letters != letters:
        yield nearest(stress + letters[0], heard), nearest(letters[1] + marks + tone, heard)
    yield (near,)


def _is_accent(char: str) -> bool:
    """Latin, Greek and Cyrillic accents, and the Hebrew and Arabic points that writers may omit."""
    return unicodedata.combining(char) > 0 and char < "\u0700"


def _characters_near(token: str) -> Iterator[tuple[str, ...]]:
    parts = unicodedata.normalize("NFD", token)
    yield tuple(parts)
    plain = "".join(part for part in parts if not _is_accent(part))
    yield tuple(plain)
    yield tuple(_LETTERS.get(plain, plain))
    if token == "'":
        yield ()


def nearest_heard(token: str, heard: Collection[str], token_kind: str) -> tuple[str, ...]:
    """Stand-ins from `heard`. They are none only for an apostrophe or an accent on its own."""
    near = _phones_near(token, heard) if token_kind == "phones" else _characters_near(token)
    for tokens in ((token,), *near):
        if all(each in heard for each in tokens):
            return tokens
    mend = "Write numbers and symbols as words." if not token.isalpha() else "Respell the word."
    raise UserError(f"This voice never heard '{token}', or anything like it, in training. {mend}")
