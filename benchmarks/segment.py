"""How well and how fast `segment` works, on recordings joined from a corpus's clips.

python benchmarks/segment.py accuracy CORPUS --clips 500 --formats mp3 m4a [--slips 50]
python benchmarks/segment.py speed CORPUS --hours 1 10 [--no-text]
python benchmarks/segment.py voices CORPUS --clips 500 --steps 1000 --work DIR

The targets: 95% of the words in correct clips, and none wrong or cut; on two cores, an hour in
60 s, or in 10 minutes with no text; ten hours in 2 GB; and a voice whose word error rate is within
1 point of the original clips', or 2 with no text. Runs on Linux.
"""

import argparse
import random
import shutil
import tempfile
from pathlib import Path

from planted import INTRODUCTION, Line, judge, plant, read_lines
from prepare import run

from fastspeech_spe.config import DataConfig, load_config
from fastspeech_spe.metrics.transcripts import word_error_rate
from fastspeech_spe.segment import segment

SENTENCES = 300  # that each voice speaks: the corpus's next, which none was trained on


def chosen(lines: list[Line], clips: int) -> list[Line]:
    return lines[:-INTRODUCTION][:clips] + lines[-INTRODUCTION:]


def repeated(lines: list[Line], clips: int) -> list[Line]:
    """In a new order each time round, or the reader's place in the text could not be known."""
    body, rng = lines[:-INTRODUCTION], random.Random(0)
    rounds = (rng.sample(body, len(body)) for _ in range(clips // len(body) + 1))
    return [line for own in rounds for line in own][:clips] + lines[-INTRODUCTION:]


def show(title: str, out: Path, truth: dict) -> None:
    result = judge(out, truth)
    print(
        f"{title}, {truth['seconds'] / 60:.1f} minutes: {result['kept']:.1%} of the words in "
        f"correct clips; of {result['clips']} clips, {len(result['wrong'])} wrong, "
        f"{len(result['cut'])} cut in a word, {result['2 to 15 s']:.0%} of 2 to 15 s",
        *result["wrong"],
        *result["cut"],
        sep="\n  ",
        flush=True,
    )


def accuracy(args: argparse.Namespace, lines: list[Line], work: Path) -> None:
    for seed, suffix in enumerate(args.formats, args.seed):
        path = work / suffix / f"reading.{suffix}"
        truth = plant(chosen(lines, args.clips), path, seed, args.snr, args.slips)
        if args.no_text:
            path.with_suffix(".txt").unlink()
        segment(path, work / f"{suffix}-clips", DataConfig(language=args.language))
        show(suffix, work / f"{suffix}-clips", truth)


def speed(args: argparse.Namespace, lines: list[Line], work: Path) -> None:
    each = plant(lines[:50], work / "first.wav", 0)["seconds"] / 50
    run(work / "first.wav", work / "first", "segment")  # compiles, on first use
    for hours in args.hours:
        path, out = work / f"{hours}" / "reading.m4a", work / f"{hours}-clips"
        truth = plant(repeated(lines, round(3600 * hours / each)), path, args.seed)
        if args.no_text:
            path.with_suffix(".txt").unlink()
        cost = run(path, out, "segment")
        kept = judge(out, truth)["kept"]
        print(f"{truth['seconds'] / 3600:.2f} h: {cost}; {kept:.1%} of the words", flush=True)


def voices(args: argparse.Namespace, lines: list[Line], work: Path) -> None:
    """All three hear the same noise, so that only the cutting and the transcripts differ."""
    own, told, untold = chosen(lines, args.clips), work / "told", work / "untold"
    truth = plant(own, told / "reading.mp3", args.seed, args.snr)
    if not (untold / "reading.mp3").exists():
        for number, line in enumerate(own[:-INTRODUCTION]):
            plant([line], work / "original" / f"{number}.mp3", number, args.snr, faults=False)
        untold.mkdir()
        shutil.copy(told / "reading.mp3", untold)
    for name in ("told", "untold"):
        print(f"{name}: {run(work / name, work / f'{name}-clips', 'segment')}")
        show(name, work / f"{name}-clips", truth)
    # Only now, since a child's peak memory counts what its parent held.
    from fastspeech_spe import Voice
    from fastspeech_spe.metrics.intelligibility import Judge
    from fastspeech_spe.training.run import train

    settings = {"train.steps": args.steps, "vocoder.adapt": 0, "seed": args.seed}
    listener, texts = Judge(), [line.text for line in lines[args.clips :][:SENTENCES]]
    for name in ("original", "told-clips", "untold-clips"):
        result = train(work / name, work / f"{name}-{args.seed}", load_config("small", settings))
        speech = map(Voice.load(result.voice).synthesize, texts)
        heard = [
            listener.hear(t, s.audio, s.sample_rate) for t, s in zip(texts, speech, strict=True)
        ]
        words = sum(one.words for one in heard)
        print(f"{name}: word error rate {word_error_rate(heard):.2%} of {words:,}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("accuracy", "speed", "voices"))
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--language", default="auto")
    parser.add_argument("--clips", type=int, default=500)
    parser.add_argument("--formats", nargs="+", default=["mp3", "m4a"])
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--snr", type=float, default=25, help="dB of speech over the added noise")
    parser.add_argument("--slips", type=int, default=0, help="lines with one wrong word")
    parser.add_argument("--no-text", action="store_true")
    parser.add_argument("--hours", type=float, nargs="+", default=[1.0])
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--work", type=Path, help="a folder to keep, and to go on from")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        globals()[args.what](args, read_lines(args.corpus, args.language), args.work or Path(work))


if __name__ == "__main__":
    main()
