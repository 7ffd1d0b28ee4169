"""Who reads what: each line's speaker, text, our tokens, and the same in Kokoro's phonemes."""

import random
from collections.abc import Iterator
from pathlib import Path

import phonemes
import texts

from fastspeech_spe import UserError
from fastspeech_spe.phones import to_ipa
from fastspeech_spe.text import FrontEnd
from fastspeech_spe.tokens import token_sequence

MAIN = {"af_heart": 400, "am_michael": 330}  # minutes
# These only make it a better start for --init. Left out, to serve as unheard speakers: ef_dora and
# pf_dora, the deep bm_lewis, and all of Italian.
OTHERS = {
    "english": """
        af_bella af_jessica af_river af_sarah am_adam am_eric am_liam am_santa bf_alice bf_emma
        bf_isabella bf_lily bm_daniel bm_george jf_alpha jm_kumo zf_xiaoxiao zm_yunjian zm_yunyang
    """,
    "es": "em_alex em_santa",
    "fr": "ff_siwis",
    "pt-br": "pm_alex pm_santa",
    "hi": "hf_alpha hm_omega",
}
MINUTES = {"english": 9, "es": 25, "fr": 25, "pt-br": 12, "hi": 8}
# How often each kind of English text is drawn.
KINDS = {"talk": 20, "articles": 18, "dialogue": 12, "stories": 8, "examples": 20, "clauses": 6}
KINDS |= {"questions": 9, "long": 2, "words": 4, "numbers": 2}
PHONEMES_A_SECOND, MOST_PHONEMES = 16.5, 260
TESTED = Path(__file__).parents[1] / "sentences"


def script(corpora: Path, ljspeech: Path, vocabulary: dict[str, int]) -> list[dict]:
    english = texts.english(corpora, ljspeech)
    tested = {
        line for path in TESTED.glob("*.txt") for line in path.read_text("utf-8").splitlines()
    }
    parts = [(name, "english", minutes) for name, minutes in MAIN.items()]
    parts += [(n, code, MINUTES[code]) for code, names in OTHERS.items() for n in names.split()]
    lines = []
    for speaker, language, minutes in parts:
        pools = english if language == "english" else {"talk": texts.other(corpora, language)}
        front_end, left = FrontEnd("phones", language), 60 * minutes * PHONEMES_A_SECOND
        spell = phonemes.english if language == "english" else phonemes.other
        for text in _drawn(pools, set(tested), random.Random(speaker)):
            try:
                words = front_end.words(text)
            except UserError:
                continue
            said = spell(words)
            if len(said) <= MOST_PHONEMES and set(said) <= vocabulary.keys():
                tokens = [to_ipa(token) for token in token_sequence(words)]
                lines.append({"speaker": speaker, "text": text, "tokens": tokens, "said": said})
                if (left := left - len(said)) < 0:
                    break
    return lines


def _drawn(pools: dict[str, list[str]], seen: set[str], chance: random.Random) -> Iterator[str]:
    left = {kind: chance.sample(pool, len(pool)) for kind, pool in pools.items()}
    while kinds := [kind for kind, pool in left.items() if pool]:
        text = left[chance.choices(kinds, [KINDS[kind] for kind in kinds])[0]].pop()
        if text not in seen:
            seen.add(text)
            yield text
