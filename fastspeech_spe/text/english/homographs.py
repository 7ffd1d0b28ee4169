"""The words that are spelled alike and said differently, and their readings.

`homographs.tsv` gives each reading a label, the parts of speech that it can be, its name in the
Wikipedia Homograph Data, and its phones. A row that the model was not trained on is chosen by its
parts of speech alone, so a new noun and verb needs only its two rows.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from fastspeech_spe.text.english.dictionary import Phones

# Noun, name, adjective or adverb, verb, past tense or participle, gerund, other.
CLASSES = "NMAVPGO"


class Reading(NamedTuple):
    name: str  # such as "read/p"
    classes: str
    wikipedia: str
    phones: Phones


@cache
def readings() -> dict[str, list[Reading]]:
    found: dict[str, list[Reading]] = {}
    for line in Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()[1:]:
        word, label, classes, wikipedia, phones = line.split("\t")
        reading = Reading(f"{word}/{label}", classes, wikipedia, tuple(phones.split()))
        found.setdefault(word, []).append(reading)
    return found
