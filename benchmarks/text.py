"""The text front end's accuracy, speed and memory.

    python benchmarks/text.py LJSpeech-1.1/metadata.csv
    python benchmarks/text.py LJSpeech-1.1/metadata.csv --language en-gb   # espeak-ng's speed

Each line of a list holds an id and then texts, parted by tabs or bars. The last is the spoken form;
if the one before it is text too, `normalize` is scored on the lines where the two differ.
"""

import argparse
import re
import runpy
import subprocess
import sys
import time
import tracemalloc
from itertools import cycle, islice
from pathlib import Path

from fastspeech_spe.files import read_text
from fastspeech_spe.text import FrontEnd, normalize
from fastspeech_spe.text.english.letter_to_sound import bundled_model

TRAINING = runpy.run_path(str(Path(__file__).parents[1] / "data" / "train_letter_to_sound.py"))
FIRST_SENTENCES = (
    "Hello there, my friend.",
    "Dr. Lee paid $5 on March 4.",
    "I read that Dr. Sweynheim paid $5 on March 4, 2021.",
)
START = """
import sys, time
import numpy  # a voice has loaded it already
start = time.perf_counter()
from fastspeech_spe.text import FrontEnd
next(FrontEnd("phones", sys.argv[2]).pieces(sys.argv[1]))
print(time.perf_counter() - start)
"""


def seconds_to_first_piece(text: str, language: str) -> float:
    command = [sys.executable, "-c", START, text, language]
    return min(float(subprocess.check_output(command)) for _ in range(5))


def report_speed(texts: list[str], language: str) -> None:
    for text in FIRST_SENTENCES:
        seconds = seconds_to_first_piece(text, language)
        print(f"import and first piece of {text!r}: {seconds * 1e3:.0f} ms")
    front_end, start = FrontEnd("phones", language), time.perf_counter()
    words = [word for text in texts for word in front_end.words(text)]
    print(
        f"{len(texts)} transcripts, {len(words)} words: {time.perf_counter() - start:.2f} s, "
        f"{sum(word.guessed for word in words) / len(words):.2%} guessed"
    )
    written = " ".join(texts).split()

    def stream(count: int) -> None:
        for _ in front_end.pieces(f"{word} " for word in islice(cycle(written), count)):
            pass

    for count in (10_000, 100_000):
        start = time.perf_counter()
        stream(count)
        seconds = time.perf_counter() - start
        tracemalloc.start()
        stream(count)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{count} words, streamed one at a time: {seconds:.2f} s, peak {peak / 1e6:.1f} MB")


def report_agreement(pairs: list[list[str]]) -> None:
    def bare(text: str) -> list[str]:
        return re.findall("[a-z]+", text.lower().replace("'", ""))

    read = [(bare(normalize(written)), bare(spoken)) for written, spoken in pairs]
    same = sum(ours == theirs for ours, theirs in read)
    errors = sum(TRAINING["edit_distance"](*pair) for pair in read)
    print(
        f"normalize agrees on {same} of {len(read)} lines ({same / len(read):.1%}); "
        f"{errors / sum(len(theirs) for _, theirs in read):.2%} of words differ"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", nargs="+", type=Path)
    parser.add_argument("--language", default="english")
    args = parser.parse_args()
    lines = [line for path in args.lists for line in read_text(path).splitlines()]
    rows = [re.split(r"[\t|]", line) for line in lines if line and not line.startswith("id\t")]
    report_speed(list({row[0]: row[-1] for row in rows}.values()), args.language)
    if args.language != "english":
        return
    if pairs := [r[1:] for r in rows if len(r) == 3 and r[1] != r[2] and not r[1].isdigit()]:
        report_agreement(pairs)
    held_out = TRAINING["dictionary_splits"]()["test"]
    for name, rate in TRAINING["error_rates"](bundled_model(), held_out).items():
        print(f"letter to sound, {len(held_out)} held-out words, errors in {name}: {rate:.2%}")


if __name__ == "__main__":
    main()
