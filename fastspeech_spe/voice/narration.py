"""A text of any length, spoken into one file or a folder of them, in flat memory."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from fastspeech_spe.audio import AUDIO_SUFFIXES
from fastspeech_spe.audio.writing import WRITTEN, AudioWriter, Tags
from fastspeech_spe.documents.document import Document, Lines, Source, in_parts
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import WholeFile, whole_file
from fastspeech_spe.outputs import OutputFolder, Paths, check_outputs
from fastspeech_spe.progress import note, progress_bar
from fastspeech_spe.tokens import Chapter
from fastspeech_spe.voice.speech import WORDLESS, Speech
from fastspeech_spe.voice.writers import mel_writer, timings_writer

if TYPE_CHECKING:
    from fastspeech_spe.voice.voice import Voice

MEDIA = (  # which we neither read nor write
    *(".wave", ".rf64", ".bwf", ".pcm", ".raw", ".snd", ".alac", ".ape", ".wv", ".mp2", ".mpga"),
    *(".m4r", ".m4p", ".aax", ".ac3", ".amr", ".gsm", ".spx", ".weba", ".mka", ".3gp", ".ulaw"),
    *(".alaw", ".mid", ".ra", ".mkv", ".mov", ".avi", ".m4v", ".mpg", ".mpeg", ".ogv", ".wmv"),
)
NUMBERED = r"[0-9]{4,}(-[^./]+)?\.\w+"  # what a folder of lines or chapters may hold
LONG = 2000  # characters, from which a text is checked first and has a progress bar


@dataclass(frozen=True)
class Outputs:
    audio: Path | BinaryIO
    timings: Path | None
    mel: Path | None

    def beside(self, audio: Path) -> "Outputs":
        """`timings` and `mel` lend their suffixes to files of the same name."""
        return Outputs(
            audio, *(p and audio.with_suffix(p.suffix) for p in (self.timings, self.mel))
        )

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.audio, self.timings, self.mel) if isinstance(path, Path)]


def is_folder(out: str | Path) -> bool:
    """A name that looks like audio never is, unless it ends with a slash."""
    path = Path(out)
    if path.is_fifo() or path.is_char_device():
        return False
    return str(out).endswith(("/", os.sep)) or path.suffix.lower() not in (*AUDIO_SUFFIXES, *MEDIA)


def narrate(
    voice: "Voice",
    source: Source,
    out: str | Path | BinaryIO,
    markup: str,
    timings: str | Path | None,
    mel: str | Path | None,
    format: str | None,
    inputs: Paths = (),
    **settings: Any,
) -> list[Path]:
    """As `Voice.narrate`. `inputs` are further files that must not be replaced."""
    outputs = Outputs(
        Path(out) if isinstance(out, str) else out,
        *(Path(path) if path else None for path in (timings, mel)),
    )
    if isinstance(source, Path) and isinstance(out, str | Path) and is_folder(out):
        suffix = "." + (format or "wav").lower().lstrip(".")
        return _to_folder(voice, source, markup, outputs, inputs, suffix, **settings)
    if format:
        raise UserError("'format' is for a folder. A file's format is the end of its name.")
    check_outputs(outputs.paths, [*inputs, source if isinstance(source, Path) else None])
    document, audio = Document.of(source, markup), outputs.audio
    pieces = voice.stream(document, **settings)
    # A player waits for the first sentence; a file's reader would rather learn of a fault soon.
    if document.size > LONG and isinstance(audio, Path) and (audio.is_file() or not audio.exists()):
        pieces = _checked(voice, document, settings.get("speaker"), pieces)
    _write(pieces, outputs, Tags(document.title, document.author))
    return outputs.paths


def _checked(
    voice: "Voice", document: Document, speaker: str | None, pieces: Iterable[Speech]
) -> Iterator[Speech]:
    voice.check(document, speaker=speaker)
    yield from _with_progress(document, pieces)


def _to_folder(
    voice: "Voice",
    source: Path,
    markup: str,
    out: Outputs,
    inputs: Paths,
    suffix: str,
    **settings: Any,
) -> list[Path]:
    if suffix not in WRITTEN:
        raise UserError(f"'format' must be one of {', '.join(s[1:] for s in WRITTEN)}.")
    assert isinstance(out.audio, Path)
    document, folder = in_parts(source, markup), OutputFolder(out.audio, [*inputs, source])
    pieces = voice.stream(document, **settings)
    # All is read first, so that a bad line leaves no half set.
    titles = {c.number: c.title for c in voice.check(document, speaker=settings.get("speaker"))}
    count = len(document.lines) if isinstance(document, Lines) else max(len(titles), 1)
    names = {n: _name(Chapter(n, titles.get(n, ""))) + suffix for n in range(1, count + 1)}
    files = {number: out.beside(folder.path / name) for number, name in names.items()}
    written = [path for outputs in files.values() for path in outputs.paths]
    folder.check(written)
    for number, speech in _by_chapter(_with_progress(document, pieces)):
        tags = Tags(titles.get(number, ""), document.author)
        _write(speech, files.pop(number), tags, folder.whole_file)
    for outputs in files.values():  # lines such as "* * *", which keep their numbers
        _write([Speech.silence(WORDLESS)], outputs, Tags(), folder.whole_file)
    folder.remove(NUMBERED, keep=written)
    silent = f" Those of lines with no words ({len(files)}) are a moment's silence."
    note(f"Wrote {count} files to {folder.path}.{silent * bool(files)}")
    return written


def _name(chapter: Chapter) -> str:
    words = re.sub(r"[\W_]+", "-", re.sub("['’]", "", chapter.title.lower()))
    return f"{chapter.number:04}-{words.strip('-')[:40]}".rstrip("-")


def _by_chapter(pieces: Iterable[Speech]) -> Iterator[tuple[int, Iterator[Speech]]]:
    """Each chapter's number and pieces, with times from its own start."""

    def from_start() -> Iterator[tuple[int, Speech]]:
        number, start = 1, 0.0
        for piece in pieces:
            for chapter in piece.chapters:
                number, start = chapter.number, chapter.start
            yield number, replace(piece.moved(-start), chapters=[])

    for number, group in groupby(from_start(), lambda numbered: numbered[0]):
        yield number, (piece for _, piece in group)


def _with_progress(document: Document, pieces: Iterable[Speech]) -> Iterator[Speech]:
    with progress_bar("speaking", document.size or 1) as show:
        title = ""
        for piece in pieces:
            yield piece
            title, last = piece.chapters[-1].title if piece.chapters else title, piece.words[-1]
            done = document.position(last.file, last.source[1])
            show(done, "".join(filter(str.isprintable, title[:40])))


def _write(
    pieces: Iterable[Speech], out: Outputs, tags: Tags, whole_file: WholeFile = whole_file
) -> None:
    with ExitStack() as files:
        if close := getattr(pieces, "close", None):  # so that a fault here stops the workers
            files.callback(close)
        audio = files.enter_context(AudioWriter(out.audio, whole_file=whole_file, tags=tags))
        write_times = out.timings and files.enter_context(timings_writer(out.timings, whole_file))
        write_mel = out.mel and files.enter_context(mel_writer(out.mel, whole_file))
        for piece in pieces:
            audio.write(piece.audio)
            tags.chapters += [(chapter.title, chapter.start) for chapter in piece.chapters]
            if write_times:
                write_times(piece)
            if write_mel:
                write_mel(piece.mel)
