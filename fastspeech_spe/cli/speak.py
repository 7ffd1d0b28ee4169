"""`synthesize`."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fastspeech_spe.cli import options
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import WholeFile, utf8_only, whole_file
from fastspeech_spe.outputs import OutputFolder, check_outputs
from fastspeech_spe.progress import note, progress_bar

if TYPE_CHECKING:
    from fastspeech_spe import Speech

CHUNK = 4096  # characters read at a time, so that a text with no line ends streams too
MEDIA = (  # which we neither read nor write
    *(".wave", ".rf64", ".bwf", ".pcm", ".raw", ".snd", ".alac", ".ape", ".wv", ".mp2", ".mpga"),
    *(".m4r", ".m4p", ".aax", ".ac3", ".amr", ".gsm", ".spx", ".weba", ".mka", ".3gp", ".ulaw"),
    *(".alaw", ".mid", ".ra", ".mkv", ".mov", ".avi", ".m4v", ".mpg", ".mpeg", ".ogv", ".wmv"),
)
NUMBERED = r"(?i)[0-9]{4,}\.(wav|json|srt|vtt|npy)"  # what a folder of lines may hold


def register(commands: options.Commands) -> None:
    parser = commands.add_parser("synthesize", help="turn text into speech")
    parser.set_defaults(run=_synthesize)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("text", nargs="?", metavar="TEXT", help="- or nothing reads standard input")
    source.add_argument("--file", type=Path, help="read the text from this file")
    add = parser.add_argument
    add(
        "--out",
        required=True,
        help="an audio file, or - for standard output; with --file, a folder gets a file a line",
    )
    add("--voice", metavar="RUN_OR_FILE", help="the default is the bundled voice")
    add("--vocoder", metavar="NAME_OR_PATH", help=options.VOCODER_HELP)
    add("--speaker", help="for a voice with several")
    add("--speed", type=float, default=1.0, help="1.2 is faster")
    add("--pitch", type=float, default=0.0, metavar="SEMITONES")
    add("--energy", type=float, default=0.0, metavar="DB")
    add("--variation", type=float, default=0.0, help="0 to 2; at 1, each --seed is another take")
    add("--seed", type=int, default=0, help="of the variation, and of the vocoder's noise")
    add("--lexicon", type=Path, metavar="FILE", help="pronunciations that win over the dictionary")
    add("--timings", type=Path, metavar="FILE", help="write word times: .json, .srt or .vtt")
    add("--mel", type=Path, metavar="FILE.npy", help="write the log-mel too")
    add("--device", default="cpu", help="cpu (the default), auto, cuda, cuda:N or mps")


def _synthesize(args: argparse.Namespace) -> None:
    from fastspeech_spe import Voice
    from fastspeech_spe.voice.controls import LIMITS
    from fastspeech_spe.voice.voice import voice_path

    if args.text is None and args.file is None and sys.stdin.isatty():
        raise UserError("Give a TEXT to speak, or --file, or pipe the text in.")
    if args.out == "-" and sys.stdout.isatty():
        raise UserError("--out - writes audio to standard output. Pipe it into a player.")
    inputs = [args.file, args.lexicon, voice_path(args.voice), *options.vocoder_files(args.vocoder)]
    by_line = args.file and _is_folder(args.out)
    if not by_line:
        piped = "/dev/stdin" if args.file is None and args.text in (None, "-") else None
        out = None if args.out == "-" else args.out
        check_outputs([out, args.timings, args.mel], [*inputs, piped])
    options.keep_few_kernels()
    voice = Voice.load(args.voice, vocoder=args.vocoder, lexicon=args.lexicon, device=args.device)
    controls = {name: vars(args)[name] for name in (*LIMITS, "speaker", "seed")}
    speak: Callable[..., Iterable[Speech]] = partial(voice.stream, **controls)
    if by_line:
        folder = OutputFolder(args.out, inputs)
        _write_lines(voice.read_lines(args.file), speak, folder, args.timings, args.mel)
    else:
        text = _read(args.file) if args.text in (None, "-") else args.text
        _write(speak(text), args.out, args.timings, args.mel)


def _is_folder(out: str) -> bool:
    """Whether `--out` means a folder of lines. A name that looks like audio never does."""
    from fastspeech_spe.audio import AUDIO_SUFFIXES

    path = Path(out)
    if out == "-" or path.is_fifo() or path.is_char_device():
        return False
    return out.endswith(("/", os.sep)) or path.suffix.lower() not in (*AUDIO_SUFFIXES, *MEDIA)


def _write_lines(
    lines: list[str],
    speak: Callable[[str], Iterable["Speech"]],
    folder: OutputFolder,
    timings: Path | None,
    mel: Path | None,
) -> None:
    """A numbered WAV for each line. `timings` and `mel` lend their suffixes to files beside it."""
    paths = [folder.path / f"{count:04}.wav" for count in range(1, len(lines) + 1)]
    extras = [[kind and path.with_suffix(kind.suffix) for kind in (timings, mel)] for path in paths]
    written = [*paths, *(path for pair in extras for path in pair if path)]
    folder.check(written)
    with progress_bar("speaking", len(lines)) as show:
        for index, (line, path) in enumerate(zip(lines, paths, strict=True)):
            timings, mel = extras[index]
            _write(speak(line), str(path), timings, mel, folder.whole_file)
            show(index + 1)
    folder.remove(NUMBERED, keep=written)
    note(f"Wrote {len(lines)} files to {folder.path}.")


def _read(path: Path | None) -> Iterator[str]:
    raw = path.open("rb") if path else sys.stdin.buffer
    with utf8_only(path or "Standard input"), io.TextIOWrapper(raw, "utf-8-sig") as file:
        yield from iter(partial(file.readline, CHUNK), "")


def _write(
    pieces: Iterable["Speech"],
    out: str,
    timings: Path | None,
    mel: Path | None,
    whole_file: WholeFile = whole_file,
) -> None:
    from fastspeech_spe.audio import AudioWriter
    from fastspeech_spe.voice.writers import mel_writer, timings_writer

    with ExitStack() as files:
        target = sys.stdout.buffer if out == "-" else Path(out)
        audio = files.enter_context(AudioWriter(target, whole_file=whole_file))
        write_times = files.enter_context(timings_writer(timings, whole_file)) if timings else None
        write_mel = files.enter_context(mel_writer(mel, whole_file)) if mel else None
        for piece in pieces:
            audio.write(piece.audio)
            if write_times:
                write_times(piece.words)
            if write_mel:
                write_mel(piece.mel)
