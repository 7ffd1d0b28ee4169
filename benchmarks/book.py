"""An EPUB to an .m4b with subtitles, through the command line, start-up and encoding included.

    python benchmarks/book.py LJSpeech-1.1/metadata.csv [--words 10000,100000] [--voice VOICE]

The book is made of the last field of each line of the list, parted by tabs or bars. It fails if a
book of 100,000 words or more takes over 3 ms a word, which is 5 minutes, or if a longer book takes
half as much memory again as a shorter one.
"""

import argparse
import html
import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np

from fastspeech_spe.audio import stream_audio
from fastspeech_spe.config import MEL
from fastspeech_spe.files import read_text

TARGET_WORDS, TARGET_SECONDS, MOST_GROWTH = 100_000, 300, 1.5
CHAPTERS, PARAGRAPH = 20, 5  # in a book; lines in a paragraph


def chapter(lines: Iterator[str], words: int) -> str:
    paragraphs = []
    while words > 0:
        paragraphs.append(" ".join(islice(lines, PARAGRAPH)))
        words -= len(paragraphs[-1].split())
    return "".join(f"<p>{html.escape(text)}</p>\n" for text in paragraphs)


def write_book(path: Path, texts: list[str], words: int) -> int:
    """Returns its true count of words."""
    lines, numbers = cycle(texts), range(1, CHAPTERS + 1)
    pages = {n: f"<h1>Chapter {n}</h1>\n{chapter(lines, words // CHAPTERS)}" for n in numbers}
    items = "".join(f'<item id="c{n}" href="{n}.xhtml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<rootfile full-path="book.opf"/>')
        book.writestr("book.opf", f"<manifest>{items}</manifest><spine>{spine}</spine>")
        for number, page in pages.items():
            book.writestr(f"{number}.xhtml", f"<html><body>{page}</body></html>")
    return sum(len(page.split()) for page in pages.values())


def chapter_levels(path: Path) -> tuple[list[float], float]:
    """The dB of each chapter's speech, less its silences; and the book's seconds."""
    with av.open(str(path)) as book:
        starts = [float(chapter["start"] * chapter["time_base"]) for chapter in book.chapters()]
    size = MEL.sample_rate // 10
    powers, held = [], np.zeros(0, np.float32)
    for block in stream_audio(path):
        held = np.append(held, block)
        whole, held = np.split(held, [len(held) // size * size])
        powers.append(np.square(whole).reshape(-1, size).mean(1))
    power = np.concatenate(powers)
    parts = np.split(power, [round(10 * start) for start in starts[1:]])
    return [10 * np.log10(p[p > p.mean() / 100].mean()) for p in parts], len(power) / 10


def describe_cues(path: Path) -> str:
    cues = [cue.split("\n")[1:] for cue in read_text(path).strip().split("\n\n")]
    clocks = np.array([re.findall(r"\d+", span) for span, *_ in cues], float).reshape(-1, 2, 4)
    seconds = np.diff(clocks @ [3600, 60, 1, 1e-3])[:, 0]
    rates = [sum(map(len, lines)) for _, *lines in cues] / seconds
    at_marks = np.mean([not cue[-1][-1].isalnum() for cue in cues])
    return (
        f"{len(cues):,} cues: {at_marks:.0%} end at punctuation, {np.mean(seconds < 0.999):.1%} "
        f"last under 1 s, {np.mean(rates > 20):.1%} need over 20 characters a second"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path)
    parser.add_argument("--words", default=f"{TARGET_WORDS // 10},{TARGET_WORDS}")
    parser.add_argument("--voice", default="bundled")
    args = parser.parse_args()
    texts = [re.split(r"[\t|]", line)[-1] for line in read_text(args.list).splitlines()[1:]]
    peaks, in_time = [], True
    for asked in sorted(map(int, args.words.split(","))):
        with tempfile.TemporaryDirectory() as folder:
            book, audio, cues = (Path(folder, f"book.{kind}") for kind in ("epub", "m4b", "srt"))
            words = write_book(book, texts, asked)
            command = [sys.executable, "-m", "fastspeech_spe", "synthesize", "--voice", args.voice]
            command += [f"--file={book}", f"--out={audio}", f"--timings={cues}"]
            start = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
            wall, busy = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
            if status:
                sys.exit("The command failed.")
            levels, seconds = chapter_levels(audio)
            peaks.append(usage.ru_maxrss / 1024)
            in_time &= asked < TARGET_WORDS or wall / words <= TARGET_SECONDS / TARGET_WORDS
            print(
                f"{words:,} words, {seconds / 3600:.2f} h: {wall:.0f} s, {busy:.0f} s of CPU, "
                f"{peaks[-1]:.0f} MB; {len(levels)} chapters within {np.ptp(levels):.1f} dB\n"
                f"  {describe_cues(cues)}",
                flush=True,
            )
    sys.exit(0 if in_time and peaks[-1] <= MOST_GROWTH * peaks[0] else "A target was missed.")


if __name__ == "__main__":
    main()
