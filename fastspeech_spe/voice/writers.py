"""What is written beside the audio, piece by piece: word times, and the mel."""

import html
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, count, repeat
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import WholeFile, whole_file
from fastspeech_spe.voice.cues import Cue, Cues
from fastspeech_spe.voice.speech import MarkTime, Speech, WordTime

Write = Callable[[Speech], object]

VERSION = 1
TIMINGS = (".json", ".srt", ".vtt")
_SRT_MARKUP = r"<(?=[A-Za-z/])|\{(?=\\|\w:)|--(?=>)"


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


def word_row(word: WordTime) -> dict[str, Any]:
    """As the JSON has it."""
    row = {"word": word.text, "start": round(word.start, 3), "end": round(word.end, 3)}
    row |= {"written": word.written, "from": word.source[0], "to": word.source[1]}
    return row | {"caption": word.caption} | ({"file": word.file} if word.file else {})


def mark_row(mark: MarkTime) -> dict[str, Any]:
    return {"name": mark.name, "time": round(mark.time, 3)}


@contextmanager
def timings_writer(path: Path, whole_file: WholeFile = whole_file) -> Iterator[Write]:
    """Yield `write(speech)`. The suffix chooses the format."""
    if (kind := path.suffix.lower()) not in TIMINGS:
        raise UserError(f"Cannot write {path}: end its name with {', '.join(TIMINGS)}.")
    with (
        whole_file(path) as part,
        part.open("w", encoding="utf-8", errors="backslashreplace") as file,
        _json(file) if kind == ".json" else _subtitles(file, kind == ".vtt") as write,
    ):
        yield write


@contextmanager
def _json(file: TextIO) -> Iterator[Write]:
    marks: list[dict[str, Any]] = []
    chapters: list[dict[str, Any]] = []
    commas, dumps = chain([""], repeat(",")), partial(json.dumps, ensure_ascii=False)

    def write(speech: Speech) -> None:
        file.writelines(f"{next(commas)}\n{dumps(word_row(word))}" for word in speech.words)
        marks.extend(map(mark_row, speech.marks))
        chapters.extend({"title": c.title, "start": round(c.start, 3)} for c in speech.chapters)

    file.write(f'{{"version": {VERSION}, "words": [')
    yield write
    file.write(f'\n], "marks": {dumps(marks)}, "chapters": {dumps(chapters)}}}\n')


@contextmanager
def _subtitles(file: TextIO, is_vtt: bool) -> Iterator[Write]:
    cues, numbers, seconds = Cues(), count(1), 0.0

    def put(settled: list[Cue]) -> None:
        for cue in settled:
            span, text = f"{_clock(cue.start)} --> {_clock(cue.end)}", "\n".join(cue.lines)
            if is_vtt:
                text = html.escape(text, quote=False)
            else:  # which has no escapes. An unseen joiner keeps text from passing for markup.
                span, text = span.replace(".", ","), re.sub(_SRT_MARKUP, "\\g<0>\u2060", text)
            file.write(f"{next(numbers)}\n{span}\n{text}\n\n")

    def write(speech: Speech) -> None:
        nonlocal seconds
        seconds += len(speech.audio) / speech.sample_rate
        put(cues.add(speech.words))

    file.write("WEBVTT\n\n" * is_vtt)
    yield write
    put(cues.finish(int(seconds * 1000) / 1000))


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
