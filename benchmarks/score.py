"""`score`: how fair it is, how fast, and how much memory an hour takes.

    python benchmarks/score.py CORPUS [--only fairness|speed|memory] [--work DIR]

CORPUS has real recordings, such as LJSpeech's. They are scored against the bundled voice's
synthetic reading of their texts, and against their own copies through the bundled vocoder.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from fastspeech_spe.audio import AudioWriter, log_mel, peak_normalize, read_audio, resample
from fastspeech_spe.corpus.listing import list_corpus
from fastspeech_spe.scoring import score

RATE, SYSTEMS = 22050, ("synthetic", "vocoded")
RANDOM = np.random.default_rng(0)


def padded(audio, hiss=0.0):
    before, after = (RANDOM.normal(0, hiss, RANDOM.integers(2000, 20000)) for _ in range(2))
    return np.r_[before, audio, after], RATE


CHANGES = {
    "silence at both ends": padded,
    "hiss at both ends, -66 dB": lambda audio: padded(audio, 0.0005),
    "12 dB softer": lambda audio: (audio / 4, RATE),
    "48 kHz": lambda audio: (resample(audio, RATE, 48000), 48000),
    "16 kHz": lambda audio: (resample(audio, RATE, 16000), 16000),
}


def write(path, audio, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio, rate, "PCM_16")


def render(corpus, work, clips):
    from fastspeech_spe import Voice

    voice = Voice.load()
    for recording in list_corpus(corpus).recordings[:clips]:
        name, audio = f"{recording.id}.wav", peak_normalize(read_audio(recording.path))
        if not (work / "reference" / name).exists():
            write(work / "synthetic" / name, voice.synthesize(recording.text).audio)
            write(work / "vocoded" / name, voice.vocode(log_mel(audio)))
            write(work / "reference" / name, 0.9 * audio)


def fairness(work):
    """The change in the mean, and the largest in any one pair."""
    for system in SYSTEMS:
        before = score(work / "reference", work / system)
        print(f"{system}: PSNR {before.means['psnr']:.2f}, MCD {before.means['mcd_espnet']:.2f} dB")
        for (name, change), side in itertools.product(CHANGES.items(), (system, "reference")):
            with tempfile.TemporaryDirectory() as changed:
                for path in (work / side).iterdir():
                    write(Path(changed) / path.name, *change(read_audio(path)))
                folders = {side: work / side for side in ("reference", system)} | {side: changed}
                after = score(*folders.values())
            cells = []
            for key in ("psnr", "mcd_espnet"):
                moved = np.subtract(*([row[key] for row in s.utterances] for s in (after, before)))
                cells.append(f"{key} {moved.mean():+.3f} (at most {np.abs(moved).max():.2f})")
            print(f"  {side + ': ' + name:38}", "  ".join(cells), flush=True)


def timed(label, *paths):
    # A small process in between, as a child's peak memory starts from its parent's.
    measure = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, sys.executable, "-m", "fastspeech_spe", "score"]
    wall, cpu, kilobytes = map(float, subprocess.check_output([*command, *paths]).split())
    print(f"{label}: {wall:.1f} s ({cpu:.1f} s of CPU), {kilobytes / 1024:.0f} MB", flush=True)


def speed(work, pairs):
    names = sorted(path.name for path in (work / "reference").iterdir())
    sides = ("reference", "synthetic")
    timed("One pair", *(work / side / names[0] for side in sides))
    with tempfile.TemporaryDirectory(dir=work) as folder:
        for side in sides:
            (Path(folder) / side).mkdir()
            for number, name in zip(range(pairs), itertools.cycle(names)):
                Path(folder, side, f"{number}.wav").hardlink_to(work / side / name)
        seconds = np.mean([soundfile.info(work / "reference" / name).duration for name in names])
        timed(f"{pairs:,} pairs of {seconds:.1f} s", *(Path(folder) / side for side in sides))


def memory(work):
    names = sorted(path.name for path in (work / "reference").iterdir())
    seconds = sum(soundfile.info(work / "reference" / name).duration for name in names) / len(names)
    for minutes in (6, 60):
        with tempfile.TemporaryDirectory() as folder:
            for side in ("reference", "synthetic"):
                with AudioWriter(f"{folder}/{side}.wav") as writer:
                    for name in itertools.islice(
                        itertools.cycle(names), int(60 * minutes / seconds)
                    ):
                        writer.write(read_audio(work / side / name))
            timed(f"{minutes} minutes", f"{folder}/reference.wav", f"{folder}/synthetic.wav")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", choices=["fairness", "speed", "memory"])
    parser.add_argument("--clips", type=int, default=40)
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--work", type=Path, help="keeps the rendered clips")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = args.work or Path(folder)
        render(args.corpus, work, args.clips)
        if args.only in (None, "fairness"):
            fairness(work)
        if args.only in (None, "speed"):
            speed(work, args.pairs)
        if args.only in (None, "memory"):
            memory(work)


if __name__ == "__main__":
    main()
