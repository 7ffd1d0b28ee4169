"""Time and peak memory of `prepare` and a brief `train`, on a corpus repeated to a given length.

python benchmarks/prepare.py CORPUS --hours 1 4 24

The targets, on two cores, are 25 s for each hour and 4 GB at 24 hours. A day of audio needs 5.1 GB
of disk in the temporary folder. Runs on Linux.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile

from fastspeech_spe.corpus.listing import list_corpus
from fastspeech_spe.prepare.opening import locate


def repeat(corpus: Path, hours: float, speakers: int, folder: Path) -> int:
    """Link the recordings into `folder` under new names, until they last `hours`."""
    clips = [(r, soundfile.info(r.path).duration) for r in list_corpus(corpus).recordings]
    (folder / "wavs").mkdir(parents=True)
    lines, left = [], 3600 * hours
    for number, (recording, seconds) in enumerate(itertools.cycle(clips)):
        if left <= 0:
            break
        (folder / "wavs" / f"c{number}{recording.path.suffix}").symlink_to(recording.path)
        lines.append(f"c{number}|p{number % speakers}|{recording.text}\n")
        left -= seconds
    (folder / "metadata.csv").write_text("".join(lines), encoding="utf-8")
    return len(lines)


def run(corpus: Path, out: Path, *verb: str, **environment: str) -> str:
    command = [sys.executable, "-m", "fastspeech_spe", *(verb or ["prepare"]), corpus, "--out", out]
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[3]} failed")
    wall, processor = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    return f"{wall:.1f} s ({processor:.1f} s of processor), {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default="sample")
    parser.add_argument("--hours", type=float, nargs="+", default=[1.0])
    parser.add_argument("--speakers", type=int, default=1, help="deal the clips among so many")
    parser.add_argument("--first-use", action="store_true", help="also time it with compiling")
    args = parser.parse_args()
    for hours in args.hours:
        with tempfile.TemporaryDirectory() as work:
            corpus, out = Path(work, "corpus"), Path(work, "out")
            print(
                f"{hours:g} h, {repeat(locate(args.corpus), hours, args.speakers, corpus):,} clips"
            )
            if args.first_use:
                cache = f"{work}/numba"
                print("  first use:", run(corpus, Path(work, "first"), NUMBA_CACHE_DIR=cache))
            print("  prepare:  ", run(corpus, out))
            print("  unchanged:", run(corpus, out), flush=True)
            print("  train 50: ", run(out, Path(work, "run"), "train", "--steps=50"), flush=True)


if __name__ == "__main__":
    main()
