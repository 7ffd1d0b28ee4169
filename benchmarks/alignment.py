"""Our word edges against another aligner's, and how well wrong transcripts are found.

python benchmarks/alignment.py edges CORPUS WORD_TIMES.tsv [--tokens characters] [--clips 3]
python benchmarks/alignment.py swaps CORPUS
"""

import argparse
import csv
import random
import tempfile
from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from praatio import textgrid

from fastspeech_spe.config import DataConfig
from fastspeech_spe.corpus.listing import list_corpus
from fastspeech_spe.prepare import align, prepare


def write_list(folder: str, recordings: list, texts: list[str]) -> Path:
    lines = [f"{r.path}|{text}\n" for r, text in zip(recordings, texts, strict=True)]
    Path(folder, "metadata.csv").write_text("".join(lines), encoding="utf-8")
    return Path(folder)


def edge_errors(corpus: Path, times: Path, tokens: str = "phones", clips: int = 0) -> np.ndarray:
    """In ms, for both edges of each word that both aligners spell alike.

    With `clips`, the first 30 clips are aligned as separate corpora of that size.
    """
    reference = defaultdict(list)
    with times.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            reference[row["id"]].append((float(row["start"]), float(row["end"]), row["word"]))
    everything, errors = list_corpus(corpus).recordings, []
    parts = [everything[i : i + clips] for i in range(0, 30, clips)] if clips else [everything]
    for part in parts:
        with tempfile.TemporaryDirectory() as work:
            align(write_list(work, part, [r.text for r in part]), work, DataConfig(tokens=tokens))
            for path in Path(work).glob("*.TextGrid"):
                ours = textgrid.openTextgrid(str(path), False).getTier("words").entries
                theirs = reference[path.stem]
                matcher = SequenceMatcher(None, [w[2] for w in ours], [w[2] for w in theirs], False)
                for a, b, count in matcher.get_matching_blocks():
                    errors += [
                        ours[a + i][e] - theirs[b + i][e] for i in range(count) for e in (0, 1)
                    ]
    return 1000 * np.abs(errors)


def swaps(corpus: Path, tokens: str, seed: int) -> None:
    recordings = list_corpus(corpus).recordings
    texts = [recording.text for recording in recordings]
    chosen = random.Random(seed).sample(range(len(texts)), 10)
    for a, b in zip(chosen[::2], chosen[1::2], strict=True):
        texts[a], texts[b] = texts[b], texts[a]
    with tempfile.TemporaryDirectory() as work:
        listed = write_list(work, recordings, texts)
        report = prepare(listed, listed / "out", DataConfig(tokens=tokens)).report
    wrong, good = {recordings[i].id for i in chosen}, len(texts) - 10
    for key in ("flagged", "set_aside", "skipped"):
        ids = {clip if key == "set_aside" else clip["id"] for clip in report[key]}
        print(f"{key}: {len(ids & wrong)}/10 swapped, {len(ids - wrong)}/{good} good")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("edges", "swaps"))
    parser.add_argument("corpus", type=Path)
    parser.add_argument("times", type=Path, nargs="?", help="columns id, start, end and word")
    parser.add_argument("--tokens", choices=("phones", "characters"), default="phones")
    parser.add_argument("--clips", type=int, default=0, help="align corpora of this many clips")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.task == "swaps":
        return swaps(args.corpus, args.tokens, args.seed)
    errors = edge_errors(args.corpus, args.times, args.tokens, args.clips)
    near = (errors <= 50).mean()
    print(f"{len(errors)} edges: mean {errors.mean():.1f} ms, {near:.1%} within 50 ms")


if __name__ == "__main__":
    main()
