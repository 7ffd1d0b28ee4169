"""Train the bundled vocoder and voice, with our own commands, and put them in data/weights.

    python data/make_bundled.py LJSpeech-1.1/metadata.csv LJSpeech-1.1 --work runs/bundled

The first argument lists LJSpeech's transcripts, which Piper's voices read; the second is a folder
of real LJSpeech clips. Run it again to resume. Needs the `benchmark` extra, for Piper.
"""

import argparse
from pathlib import Path

import numpy as np
from piper_corpus import LJSPEECH, load_piper, read_texts, render

from fastspeech_spe.cli import main
from fastspeech_spe.corpus.listing import list_corpus
from fastspeech_spe.weights import read_weights, write_weights

HERE = Path(__file__).parent
PIPER_MINUTES = {LJSPEECH: 180, "en_US-john-medium": 12, "en_GB-cori-high": 6}
VOCODER_CLIPS = 200  # of each source


def write_list(path: Path, rows: list[tuple[Path, str, str]]) -> Path:
    lines = [f"{audio.resolve()}|{text}|{speaker}\n" for audio, text, speaker in rows]
    path.write_text("file_name|text|speaker\n" + "".join(lines), encoding="utf-8")
    return path


def corpora(texts: Path, real: Path, work: Path) -> dict[str, Path]:
    """A list file for the vocoder, of several voices, and one for the voice."""
    folders = {"real": real} | {name: work / name for name in PIPER_MINUTES}
    for name, minutes in PIPER_MINUTES.items():
        if not (folders[name] / "metadata.csv").exists():
            render(load_piper(name), read_texts(texts, name), folders[name], minutes)
    clips = {name: list_corpus(folder).recordings for name, folder in folders.items()}
    several = [(c.path, c.text, name) for name in clips for c in clips[name][:VOCODER_CLIPS]]
    one = [(c.path, c.text, "ljspeech") for c in clips["real"] + clips[LJSPEECH]]
    return {
        "vocoder": write_list(work / "vocoder.csv", several),
        "voice": write_list(work / "voice.csv", one),
    }


def install(trained: Path) -> None:
    """In half precision, which halves the package."""
    header, arrays = read_weights(trained)
    halved = {k: v if k == "filter_bank" else v.astype(np.float16) for k, v in arrays.items()}
    write_weights(HERE / "weights" / trained.name, header, halved)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("real", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--only", choices=["vocoder", "voice"])
    args = parser.parse_args()
    lists = corpora(args.texts, args.real, args.work)
    for kind, command in {"vocoder": "train-vocoder", "voice": "train"}.items():
        if args.only in (None, kind):
            run, config = args.work / kind, HERE / f"bundled_{kind}.yaml"
            if main([command, str(lists[kind]), "--out", str(run), "--config", str(config)]):
                raise SystemExit(1)
            install(run / f"{kind}.safetensors")
