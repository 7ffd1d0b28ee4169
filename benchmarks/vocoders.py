"""Vocoders side by side: on a prepared corpus's real mels, or on a run's predicted ones.

    python benchmarks/vocoders.py PREPARED_OR_RUN griffin-lim bundled [auto] [PATH ...]

`auto` is a run's own vocoder. Needs the `naturalness` extra.
"""

import argparse
import time
from pathlib import Path

from fastspeech_spe import Voice
from fastspeech_spe.config import MEL
from fastspeech_spe.metrics.catalog import means
from fastspeech_spe.metrics.naturalness import Naturalness
from fastspeech_spe.store import Store, is_store
from fastspeech_spe.training.run import run_store

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", type=Path)
parser.add_argument("vocoders", nargs="+")
parser.add_argument("--clips", type=int, default=20, help="of the test split")
args = parser.parse_args()

run = None if is_store(args.source) else args.source
store = run_store(run) if run else Store(args.source)
clips = store.split("test")[: args.clips]
judge = Naturalness()


def rated(audios):
    found = means([judge.rate(audio, MEL.sample_rate) for audio in audios])
    return "  ".join(f"{key} {value:.2f}" for key, value in found.items())


print(f"{f'{len(clips)} recordings':40} {rated(store.audio(clip.frames) for clip in clips)}")
for name in args.vocoders:
    voice = Voice.load(run, vocoder=name)
    mels = [voice.free_running(store, c) if run else store.clip_mel(c) for c in clips]
    voice.vocode(mels[0])
    began = time.perf_counter()
    audios = [voice.vocode(mel) for mel in mels]
    speed = sum(map(len, audios)) / MEL.sample_rate / (time.perf_counter() - began)
    print(f"{name:40} {rated(audios)}  {speed:.0f} times real time", flush=True)
