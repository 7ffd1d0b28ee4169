"""Training speed at the paper's size, beside the FastSpeech models of coqui-tts and transformers.

    python benchmarks/train.py [--device cuda --batch 32 --steps 40]

The corpus is made up, with LJSpeech's lengths. Real frames are counted, not padding, through the
whole step: batch, forward, backward, optimizer. A peer that is not installed is skipped.
"""

import argparse
import tempfile
from pathlib import Path

from made_up import ljspeech_like, made_up_store
from peers import peer_speeds

from fastspeech_spe.config import load_config
from fastspeech_spe.training.acoustic import AcousticTask
from fastspeech_spe.training.length import Length
from fastspeech_spe.training.loop import speed
from fastspeech_spe.training.start import starting_point


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--batch", type=int, default=8, help="utterances a step")
    parser.add_argument("--steps", type=int, default=5, help="of each peer")
    parser.add_argument("--seconds", type=float, default=15, help="of each of ours")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        store = made_up_store(Path(folder), ljspeech_like(600))
        rows = {"train.batch_frames": args.batch * len(store.mel) // len(store.clips)}
        for preset, settings in (("paper", rows), ("small", {})):
            for encoding in ("none", "spe"):
                config = load_config(preset, settings | {"encoding": encoding})
                config = config.with_settings({"train.device": args.device})
                task = AcousticTask(store, starting_point(store, config))
                found = speed(task, Length(10**6), args.seconds)[1]
                print(f"ours, {preset}, {encoding} ({task.hardware}): {found:,.0f}", flush=True)
        peers = peer_speeds(store, task.hardware, args.batch, args.steps)
        for name, found in () if args.no_peers else peers:
            print(
                f"{name}: {found if isinstance(found, str) else format(found, ',.0f')}", flush=True
            )


if __name__ == "__main__":
    main()
