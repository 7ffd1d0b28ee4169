"""A prepared corpus of made-up speech, for machines with no recordings and no audio library.

Each token has its own spectrum, length and pitch, so there is something to learn.
"""

from pathlib import Path

import numpy as np

from fastspeech_spe.audio import filter_bank
from fastspeech_spe.config import MEL
from fastspeech_spe.store import Store, assign_splits, store_writer
from fastspeech_spe.tokens import PAUSES

INVENTORY = [*PAUSES, *"abcdefghijklmnopqrstuvwxyz"]
FRAMES_A_TOKEN = 5.7  # as LJSpeech's characters


def ljspeech_like(count: int) -> list[int]:
    """Lengths in frames, with LJSpeech's range, mean (566) and spread."""
    return (96 + 774 * np.random.default_rng(0).beta(1.85, 1.2, count)).astype(int).tolist()


def made_up_store(folder: Path, lengths: list[int]) -> Store:
    random, kinds = np.random.default_rng(0), len(INVENTORY)
    spectra = random.normal(0, 0.4, (kinds, MEL.bands)).cumsum(1) - 5
    usual, hertz = random.uniform(0.5, 1.5, kinds), random.uniform(150, 250, kinds)
    hertz[::4] = 0
    splits, clips = assign_splits({f"clip-{n}": "" for n in range(len(lengths))}), []
    with store_writer(folder) as writer:
        for (name, split), frames in zip(splits.items(), lengths, strict=True):
            tokens = random.integers(kinds, size=round(frames / FRAMES_A_TOKEN))
            ends = usual[tokens].cumsum()
            durations = np.diff((ends / ends[-1] * frames).round().astype(int), prepend=0)
            each = tokens.repeat(durations)
            sawtooth = (hertz[each].repeat(MEL.hop) / MEL.sample_rate).cumsum() % 1 - 0.5
            mel = spectra[each] + random.normal(0, 0.3, (frames, MEL.bands))
            writer.append(tokens=tokens, durations=durations, audio=3000 * sawtooth)
            writer.append(mel=mel, pitch=hertz[each], energy=10 * mel.mean(1))
            row = {"id": name, "text": "", "speaker": 0, "split": split}
            clips.append(row | {"frames": frames, "tokens": len(tokens)})
        writer.append(filter_bank=filter_bank())
        content = {"token_kind": "characters", "language": "english", "lexicon": {}}
        content |= {"inventory": INVENTORY, "speakers": ["made-up"], "clips": clips}
        request = {"corpus": str(folder / "none"), "tokens": "characters", "language": "auto"}
        writer.finish(content, {"request": request | {"lexicon": ""}}, {})
    return Store(folder)
