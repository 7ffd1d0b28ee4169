"""The bundled voice as it is deployed: in ONNX Runtime, inside Piper, and without torch.

    python benchmarks/deploy.py [--only words speed start install] [--sentences tuning]

words    the word error rate in our engine, and inside Piper
speed    times real time in both, beside Piper's en_US-ljspeech-medium
start    from process start to a written sentence, beside Piper's
install  `pip install ./speak` into a new environment: its size, and that it speaks

Needs the `benchmark` extra. Leave OMP_NUM_THREADS and PYTHONDONTWRITEBYTECODE unset.
"""

import argparse
import subprocess
import tempfile
import venv
from pathlib import Path

from piper import PiperVoice
from sentences import read_sentences
from speech import ours, piper_files, quality, speed, start_up

from fastspeech_spe import Voice
from fastspeech_spe.export import export
from fastspeech_spe.files import bundled
from fastspeech_spe.metrics import Judges

PARTS = ("words", "speed", "start", "install")


def in_piper(path):
    """As `piper` itself loads a voice."""
    voice = PiperVoice.load(path)
    return lambda text: ((c.audio_float_array, c.sample_rate) for c in voice.synthesize(text))


def megabytes(folder):
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*")) / 1e6


def install(folder):
    venv.create(folder, with_pip=True, symlinks=True)
    empty = megabytes(folder)
    subprocess.run([folder / "bin/pip", "install", "-q", bundled("speak")], check=True)
    whole = megabytes(folder)
    speak = ["-I", "-m", "fastspeech_spe", "synthesize", "It works.", "--out", folder / "a.wav"]
    subprocess.run([folder / "bin/python", *speak], check=True)
    print(f"pip install ./speak adds {whole - empty:.0f} MB; with pip itself, {whole:.0f} MB")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sentences", default="reported", help="reported, tuning, or a file")
    parser.add_argument("--exported", help="the bundled voice in Piper's format, if it is at hand")
    args = parser.parse_args()
    path, sentences = read_sentences(args.sentences)
    print(f"{len(sentences)} sentences of {path.name}")
    with tempfile.TemporaryDirectory() as work:
        exported, wav = args.exported or f"{work}/ours.onnx", f"{work}/a.wav"
        if not args.exported and {*args.only} != {"install"}:
            export(None, exported, "piper")
        if {"words", "speed"} & {*args.only}:
            systems = {"ours": ours(Voice.load(engine="onnx")), "ours in piper": in_piper(exported)}
        if "words" in args.only:
            quality(systems, sentences, Judges.load(wer=True))
        if "speed" in args.only:
            speed({"piper": in_piper(piper_files()[0]), **systems}, sentences)
        if "start" in args.only:
            commands = {
                "piper": ["piper", "-m", piper_files()[0], "-f", wav, "--"],
                "ours": ["fastspeech_spe", "synthesize", "--out", wav],
                "ours in piper": ["piper", "-m", exported, "-f", wav, "--"],
            }
            start_up(commands, sentences[0])
        if "install" in args.only:
            install(Path(work) / "speak")


if __name__ == "__main__":
    main()
