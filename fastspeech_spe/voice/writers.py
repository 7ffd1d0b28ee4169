"""What is written beside the audio, piece by piece: word times, and the mel."""

import html
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import WholeFile, whole_file
from fastspeech_spe.voice.speech import WordTime

VERSION = 1
FRAMING = {
    ".json": (f'{{"version": {VERSION}, "words": [', "\n]}\n"),
    ".srt": ("", ""),
    ".vtt": ("WEBVTT\n\n", ""),
}
CUE_CHARACTERS = 42  # one line of a subtitle


@contextmanager
def mel_writer(
    path: Path, whole_file: WholeFile = whole_file
) -> Iterator[Callable[[np.ndarray], object]]:
    """Yield `write(mel)`. The file is one .npy array of shape (bands, frames)."""
    if path.suffix.lower() != ".npy":
        raise UserError(f"Cannot write {path}: end its name with .npy.")
    # In Fortran order frames can be appended, and numpy's header leaves room for their count.
    header = {"descr": "<f4", "fortran_order": True, "shape": (MEL.bands, 0)}
    with whole_file(path) as part, part.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        start = file.tell()
        yield lambda mel: file.write(mel.astype("<f4").tobytes("F"))
        header["shape"] = (MEL.bands, (file.tell() - start) // (4 * MEL.bands))
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header)


@contextmanager
def timings_writer(
    path: Path, whole_file: WholeFile = whole_file
) -> Iterator[Callable[[list[WordTime]], None]]:
    """Yield `write(words)`. The suffix chooses the format."""
    kind, count = path.suffix.lower(), 0
    if kind not in FRAMING:
        raise UserError(f"Cannot write {path}: end its name with {', '.join(FRAMING)}.")

    def write(words: list[WordTime]) -> None:
        nonlocal count
        for item in words if kind == ".json" else _cues(words):
            count += 1
            if kind == ".json":
                row = {"word": item.text, "start": round(item.start, 3), "end": round(item.end, 3)}
                file.write(("," if count > 1 else "") + "\n" + json.dumps(row, ensure_ascii=False))
            else:
                span = f"{_clock(item.start)} --> {_clock(item.end)}"
                span = span.replace(".", ",") if kind == ".srt" else span
                file.write(f"{count}\n{span}\n{html.escape(item.text, quote=False)}\n\n")

    with whole_file(path) as part, part.open("w", encoding="utf-8") as file:
        file.write(FRAMING[kind][0])
        yield write
        file.write(FRAMING[kind][1])


def _cues(words: list[WordTime]) -> Iterator[WordTime]:
    cue = words[0]
    for word in words[1:]:
        if len(cue.text) + len(word.text) < CUE_CHARACTERS:
            cue = WordTime(f"{cue.text} {word.text}", cue.start, word.end)
        else:
            yield cue
            cue = word
    yield cue


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
