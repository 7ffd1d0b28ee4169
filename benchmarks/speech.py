"""Our voice beside Piper's and Kokoro's: naturalness, word errors, speed, start-up and memory.

    python benchmarks/speech.py --kokoro-voices DIR [--only quality|speed] [--voice RUN]
    python benchmarks/speech.py --only quality --sentences tuning --peers none --voice RUN

DIR holds Kokoro's af_heart.bin and am_michael.bin: it is `voices/` in the repository
onnx-community/Kokoro-82M-v1.0-ONNX, or in the npm package kokoro-js. All judges are models, and ±
is a standard error over sentences. Needs the `benchmark` extra.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sentences import read_sentences

from fastspeech_spe import Voice
from fastspeech_spe.export import export
from fastspeech_spe.metrics import Judges
from fastspeech_spe.metrics.catalog import columns
from fastspeech_spe.voice.voice import voice_path

sys.path.append(str(Path(__file__).parents[1] / "data"))
from piper_corpus import load_piper, piper_files

KOKORO, KOKORO_VOICES = "onnx-community/Kokoro-82M-v1.0-ONNX", ("af_heart", "am_michael")

# A system takes a text, and yields its pieces of audio, each with its sample rate.


def ours(voice, speaker=None):
    return lambda text: ((p.audio, p.sample_rate) for p in voice.stream(text, speaker=speaker))


def piper(threads):
    voice = load_piper(threads=threads)
    return lambda text: ((c.audio_float_array, c.sample_rate) for c in voice.synthesize(text))


def kokoro(folder, threads):
    """A system for each of its voices."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from kokoro_onnx import Kokoro

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(hf_hub_download(KOKORO, "onnx/model.onnx"), options)
    styles = {n: np.fromfile(folder / f"{n}.bin", "<f4").reshape(-1, 1, 256) for n in KOKORO_VOICES}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        np.savez(f"{work}/voices.npz", **styles)
        model = Kokoro.from_session(session, f"{work}/voices.npz")
    return {
        f"kokoro {name}": lambda text, style=style: iter([model.create(text, style)])
        for name, style in styles.items()
    }


def quality(systems, sentences, judges):
    for name, system in systems.items():
        rows = []
        for text in sentences:
            pieces, rates = zip(*system(text), strict=True)
            rows.append(judges.scores(text, np.concatenate(pieces), rates[0]))
        found, cells = columns(rows), []
        if (errors := found.pop("wer", None)) is not None:
            words = np.array([row["words"] for row in rows])
            residuals = errors - errors.mean() * words / words.mean()  # of a ratio of two sums
            cells.append(f"WER {errors.mean():.1%} ± {standard_error(residuals):.1%}")
        cells += [f"{key} {v.mean():.2f} ± {standard_error(v):.2f}" for key, v in found.items()]
        print(f"{name:18}", "  ".join(cells), flush=True)


def standard_error(values):
    return values.std(ddof=1) / len(values) ** 0.5


def timed(system, text):
    """Seconds to the first audio and to the last, and the seconds of audio."""
    began, pieces = time.perf_counter(), system(text)
    audio, rate = next(pieces)
    first = time.perf_counter() - began
    samples = len(audio) + sum(len(audio) for audio, _ in pieces)
    return first, time.perf_counter() - began, samples / rate


def speed(systems, sentences):
    """Each text is new to each system, and they take turns."""
    short, *parts = (part.tolist() for part in np.array_split(sentences, 4))
    long_texts = [
        " ".join(f"{a[:-1]}, and {b}" for a, b in zip(part[::2], part[1::2], strict=False))
        for part in parts
    ]
    for system in systems.values():
        timed(system, "This sentence only warms things up.")
    for kind, texts in (("short sentence", short), ("long text", long_texts)):
        rows = {name: [] for name in systems}
        for turn in np.array_split(texts, 3):
            for name, system in systems.items():
                time.sleep(0.3)  # the last one's threads stop spinning
                rows[name] += [timed(system, str(text)) for text in turn]
        for name, times in rows.items():
            first, last, seconds = np.mean(times, axis=0)
            print(
                f"{name:18} {kind:15} first audio {first * 1e3:5.0f} ms, "
                f"all {last * 1e3:6.0f} ms, {seconds / last:5.1f} times real time"
            )


def start_up(commands, text):
    """From process start to a written sentence."""
    # A small process in between, as a child's peak memory starts from its parent's.
    measure = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    for name, command in commands.items():
        command = [sys.executable, "-c", measure, sys.executable, "-m", *command, text]
        runs = [subprocess.check_output(command).split() for _ in range(5)]
        seconds, kilobytes = (statistics.median(map(float, c)) for c in zip(*runs, strict=True))
        print(f"{name:18} start to written sentence {seconds:.2f} s, {kilobytes / 1024:.0f} MB")


def parse():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", choices=["quality", "speed"])
    add("--voice", help="in place of the bundled one")
    add("--speakers", nargs="+", help="of our voice; default: all")
    add("--sentences", default="reported", help="reported (the default), tuning, or a file")
    add("--count", type=int, help="only the first so many sentences; speed needs 8")
    add("--peers", nargs="+", choices=["piper", "kokoro", "none"], default=["piper", "kokoro"])
    add("--kokoro-voices", type=Path, metavar="DIR")
    add("--no-wer", action="store_true", help="naturalness alone")
    add("--threads", type=int, default=os.cpu_count(), help="of the peers")
    args = parser.parse_args()
    if "kokoro" in args.peers and not args.kokoro_voices:
        parser.error("Name --kokoro-voices, or leave Kokoro out of --peers.")
    return args


def main():
    args = parse()
    path, sentences = read_sentences(args.sentences)
    sentences = sentences[: args.count]
    voice = Voice.load(args.voice, engine="torch")
    peers = {"piper": piper(args.threads)} if "piper" in args.peers else {}
    peers |= kokoro(args.kokoro_voices, args.threads) if "kokoro" in args.peers else {}
    print(f"{len(sentences)} sentences of {path.name}")
    if args.only != "speed":
        speakers = {f"ours {name}": ours(voice, name) for name in args.speakers or voice.speakers}
        quality(speakers | peers, sentences, Judges.load(not args.no_wer, naturalness=True))
    if args.only != "quality":
        peers.pop(f"kokoro {KOKORO_VOICES[1]}", None)  # one model, so one speed
        with tempfile.TemporaryDirectory() as folder:
            onnx, wav = f"{folder}/voice.onnx", f"{folder}/a.wav"
            export(args.voice, onnx)
            speed(peers | {"torch": ours(voice), "onnx": ours(Voice.load(onnx))}, sentences)
            synthesize = ["fastspeech_spe", "synthesize", "--out", wav]
            commands = {  # a copy of the bundled voice runs in torch, as any other does
                "torch": [*synthesize, "--voice", shutil.copy(voice_path(args.voice), folder)],
                "onnx": [*synthesize, "--voice", onnx],
            }
            if "piper" in peers:
                commands["piper"] = ["piper", "-m", piper_files()[0], "-f", wav, "--"]
            start_up(commands, sentences[0])


if __name__ == "__main__":
    main()
