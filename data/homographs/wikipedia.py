"""The labelled sentences of Gorman, Mazovetskiy and Nikolaev (2018), and our split of them."""

import csv
import zlib
from pathlib import Path


def wikipedia(folder: Path, held_out: bool) -> list[tuple[str, int, str]]:
    """A tenth, or the rest: each sentence, where its homograph starts, and its reading's id.

    `folder` holds the `train` folder of github.com/google-research-datasets/WikipediaHomographData.
    """
    found = []
    for path in sorted(folder.glob("train/*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                data = row["sentence"].encode()  # their offsets count bytes
                if (zlib.crc32(data) % 10 == 0) == held_out:
                    start = len(data[: int(row["start"])].decode())
                    found.append((row["sentence"], start, row["wordid"]))
    return found
