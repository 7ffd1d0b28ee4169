"""A reading joined from the sample corpus (synthetic speech), with faults at known times."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from fastspeech_spe.audio import read_audio, resample, write_audio
from fastspeech_spe.config import MEL
from fastspeech_spe.files import bundled

RATE = MEL.sample_rate


@dataclass
class Take:
    kind: str
    text: str
    start: float
    end: float


class Studio:
    """Lines are taken from the sample's end, which the phone models were not made from."""

    def __init__(self):
        rows = (bundled("data/sample") / "metadata.csv").read_text("utf-8").splitlines()[120:]
        self.ids, self.texts = zip(*(row.split("|")[:2] for row in rows), strict=True)
        self.pieces, self.takes = [], []

    def add(self, kind, audio, text="", pause=0.5):
        start = sum(map(len, self.pieces)) / RATE
        self.takes.append(Take(kind, text, start, start + len(audio) / RATE))
        self.pieces.append(np.pad(audio, (0, int(pause * RATE))))

    def say(self, kind, *numbers, gain=1.0, throat=1.0):
        for number in numbers:
            audio = read_audio(bundled("data/sample") / "wavs" / f"{self.ids[number]}.ogg")
            audio = resample(audio, RATE, round(throat * RATE))
            self.add(kind, gain * 0.06 * audio / audio.std(), self.texts[number])

    def play(self, seconds):
        """Half-second notes with overtones."""
        hertz = 220 * 2 ** (np.random.default_rng(0).integers(0, 12, 2 * seconds) / 12)
        phase = 2 * np.pi * np.repeat(hertz, RATE // 2).cumsum() / RATE
        self.add("music", sum(0.06 * np.sin(k * phase) / k for k in range(1, 6)))

    def save(self, path):
        audio = np.concatenate(self.pieces)
        write_audio(path, audio + np.random.default_rng(1).normal(0, 0.001, len(audio)))
        return path

    def of_kind(self, *kinds):
        return [take for take in self.takes if take.kind in kinds]


@pytest.fixture
def studio():
    return Studio()


@pytest.fixture(scope="session")
def chapter(tmp_path_factory):
    """`chapter.flac` with its text, and the studio that knows what lies where."""
    studio, folder = Studio(), tmp_path_factory.mktemp("chapter")
    studio.play(6)
    studio.say("introduction", 40, 41)
    studio.say("read", *range(8))
    studio.say("read", *range(12, 15))
    studio.say("first try", 15)
    studio.say("read", 15, 16, 17)
    studio.say("guest", 18, 19, throat=1.25)
    studio.say("soft", 20, gain=0.5)
    studio.say("read", *range(21, 26))
    texts = studio.texts
    paragraphs = (" ".join(texts[a:b]) for a, b in ((0, 8), (8, 12), (12, 26)))
    (folder / "chapter.txt").write_text("\n\n".join(paragraphs), "utf-8")
    return studio.save(folder / "chapter.flac"), studio


@pytest.fixture
def memo(studio, tmp_path):
    """A folder with half a minute of speech, and its text."""
    studio.say("read", *range(8))
    path = studio.save(tmp_path / "memo" / "memo.wav")
    path.with_suffix(".txt").write_text(" ".join(studio.texts[:8]), "utf-8")
    return path.parent


@pytest.fixture(scope="session")
def rows_of():
    def read(out):
        with Path(out, "metadata.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file, delimiter="|", quoting=csv.QUOTE_NONE))

    return read
