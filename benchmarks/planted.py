"""Join a corpus's clips into one recording with planted faults, and judge what `segment` makes.

The reference times of the words are our aligner's on the original clips, or for the cuts those of
the corpus's `word-times.tsv`, if it has one.
"""

import csv
import json
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from praatio import textgrid
from scipy.signal import lfilter

from fastspeech_spe.audio import AudioWriter, read_audio
from fastspeech_spe.config import MEL, DataConfig
from fastspeech_spe.corpus.listing import list_corpus
from fastspeech_spe.prepare import align
from fastspeech_spe.text import FrontEnd

RATE = MEL.sample_rate
AS_WRITTEN = "id,text,_"  # with its digits, as a book has them
INTRODUCTION, PARAGRAPH = 3, 5  # clips
GRACE = 0.05  # seconds by which a cut may enter a word: the reference's own error


@dataclass(frozen=True)
class Line:
    path: Path
    text: str
    words: list[tuple[float, float, str]]
    edges: list[tuple[float, float]]


def read_lines(corpus: Path, language: str = "auto") -> list[Line]:
    recordings, given = list_corpus(corpus, AS_WRITTEN).recordings, defaultdict(list)
    if (corpus / "word-times.tsv").exists():
        with (corpus / "word-times.tsv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                given[row["id"]].append((float(row["start"]), float(row["end"])))
    lines = []
    with tempfile.TemporaryDirectory() as work:
        align(corpus, work, DataConfig(language=language, columns=AS_WRITTEN))
        for r in (r for r in recordings if Path(work, f"{r.id}.TextGrid").exists()):
            grid = textgrid.openTextgrid(f"{work}/{r.id}.TextGrid", False)
            words = [tuple(word) for word in grid.getTier("words").entries]
            lines.append(Line(r.path, r.text, words, given[r.id] or [w[:2] for w in words]))
    return lines


def plant(
    lines: list[Line], path: Path, seed: int, snr: float = 25, slips: int = 0, faults: bool = True
) -> dict:
    """Write the recording and its text. Returns the truth.

    The last lines are read as an introduction that the text lacks. One paragraph is not read, one
    line is read twice, and one is broken off and begun again. In `slips` lines, the text has one
    word more, less, or other than was said.
    """
    rng, opening = np.random.default_rng(seed), lines[-INTRODUCTION:] * faults
    lines = lines[: len(lines) - len(opening)]
    skipped, repeated, broken = (
        int(len(lines) * (share + rng.uniform(0, 0.15))) if faults else -PARAGRAPH
        for share in rng.permutation([0.15, 0.4, 0.7])
    )
    texts = [line.text for line in lines]
    for number in rng.choice(len(lines), slips, replace=False):
        words, other = texts[number].split(), rng.choice(rng.choice(texts).split()).strip('.,;"')
        at, kind = rng.integers(1, max(2, len(words) - 1)), int(rng.integers(3))
        words[at : at + (kind > 0)] = [other.lower()] * (kind < 2)
        texts[number] = " ".join(words)
    takes = [(line, 1.0, False) for line in opening]  # how much of it, and whether it counts
    for number, line in enumerate(lines):
        if not skipped <= number < skipped + PARAGRAPH:
            takes += [(line, 1.0 if number == repeated else 0.45, False)] * (
                number in (repeated, broken)
            )
            takes.append((line, 1.0, True))

    truth: dict = {"words": [], "edges": [], "count": 0}
    now, state = 0.0, np.zeros(1)
    with AudioWriter(path) as writer:
        for line, share, counts in takes:
            audio = read_audio(line.path)
            audio = 0.06 * audio[: int(share * len(audio))] / audio.std()
            end = len(audio) / RATE
            truth["words"] += [(now + a, now + min(b, end), w) for a, b, w in line.words if a < end]
            truth["edges"] += [(now + a, now + min(b, end)) for a, b in line.edges if a < end]
            truth["count"] += len(line.words) * counts
            stop = line.text.rstrip('"')[-1] in ".?!" or not counts
            audio = np.pad(audio, (0, int(RATE * rng.uniform(*((0.1, 0.6) if stop else (0, 0.2))))))
            noise, state = lfilter([0.6], [1, -0.8], rng.normal(size=len(audio)), zi=state)
            writer.write(audio + 0.06 * 10 ** (-snr / 20) * noise)
            now += len(audio) / RATE
    ends = ("\n\n" if n % PARAGRAPH == 0 and t[-1] == "." else "\n" for n, t in enumerate(texts))
    path.with_suffix(".txt").write_text("".join(map(str.__add__, texts, ends)), encoding="utf-8")
    return truth | {"seconds": now}


def judge(out: Path, truth: dict) -> dict:
    """A clip is correct if its text is, word for word, what is said in it, and no word is cut."""
    record = json.loads((out / "segments.json").read_bytes())
    front_end = FrontEnd(record["token_kind"], record["language"])
    middles, edges = np.mean([w[:2] for w in truth["words"]], axis=1), np.array(truth["edges"])
    with (out / "metadata.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="|", quoting=csv.QUOTE_NONE))
    kept, wrong, cut, lengths = 0, [], [], []
    for row in rows:
        span = float(row["start"]), float(row["end"])
        said = [word for *_, word in truth["words"][slice(*middles.searchsorted(span))]]
        lengths.append(span[1] - span[0])
        if "".join(said) != "".join(word.text for word in front_end.words(row["text"])):
            wrong.append(f"{row['text']} ≠ {' '.join(said)}")
        elif max(np.minimum(t - edges[:, 0], edges[:, 1] - t).max() for t in span) > GRACE:
            cut.append(f"{span} {row['text']}")
        else:
            kept += len(said)
    usual = np.mean([2 <= length <= 15 for length in lengths])
    return {"kept": kept / truth["count"], "clips": len(rows), "wrong": wrong, "cut": cut} | {
        "2 to 15 s": usual
    }
