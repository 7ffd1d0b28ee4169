"""Writing and reading long audio, and a folder of many small files.

    python benchmarks/audio_files.py [--hours 1] [--formats .m4b,.opus]

Times are CPU time. Each job runs in a process of its own, so that its peak memory is its own. Run
it at two lengths: memory should not grow with them.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from fastspeech_spe.audio import AudioWriter, read_audio
from fastspeech_spe.audio.mel_files import open_mel
from fastspeech_spe.audio.writing import WRITTEN
from fastspeech_spe.config import MEL
from fastspeech_spe.files import bundled
from fastspeech_spe.outputs import OutputFolder

SMALL_FILES = 10_000


def write(path: Path, hours: float) -> None:
    clips = [read_audio(clip) for clip in sorted(bundled("data/sample/wavs").iterdir())[:20]]
    with AudioWriter(path) as writer:
        for _ in range(round(hours * 3600 * MEL.sample_rate / sum(map(len, clips)))):
            for clip in clips:
                writer.write(clip)


def read(path: Path) -> None:
    with open_mel(path) as mel:
        for start in range(0, mel.shape[1], 2000):
            mel[:, start : start + 2000]


def fill(folder: Path, text: bytes) -> None:
    ours, paths = OutputFolder(folder), [folder / f"{n}.txt" for n in range(SMALL_FILES)]
    ours.check(paths)
    for path in paths:
        ours.write_bytes(path, text * 1000)


def _timed(job: Callable[..., None], *arguments: object) -> str:
    began = time.process_time()
    job(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{time.process_time() - began:.1f} s, {megabytes:.0f} MB"


def measure(job: Callable[..., None], *arguments: object) -> str:
    with ProcessPoolExecutor(1) as process:
        return process.submit(_timed, job, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hours", type=float, default=1.0)
    parser.add_argument("--formats", default=",".join(WRITTEN))
    args = parser.parse_args()
    print(f"| {args.hours:g} h | writing | reading its mel |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        for suffix in args.formats.split(","):
            path = Path(work, f"long{suffix}")
            print(f"| `{suffix}` | {measure(write, path, args.hours)} | {measure(read, path)} |")
            path.unlink()
        first, again = (measure(fill, Path(work), text) for text in (b"first", b"again"))
        print(f"\n{SMALL_FILES:,} small files: {first}; replacing them: {again}")


if __name__ == "__main__":
    main()
