"""The command line: it parses, then calls the Python API.

Each module adds its commands in `register`, and imports heavy libraries only inside the function
that a command runs, so that `--help` and a mistyped flag answer at once.
"""

import argparse
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fastspeech_spe import __version__
from fastspeech_spe.cli import (
    corpus,
    deploy,
    phonemize,
    scores,
    segment,
    speak,
    study,
    train,
    vocoder,
)
from fastspeech_spe.errors import UserError, needs_full_install
from fastspeech_spe.progress import note


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fastspeech-spe", description="Train FastSpeech voices, speak, and compare encodings."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for module in (speak, train, study, scores, corpus, segment, phonemize, vocoder, deploy):
        module.register(commands)
    for command in commands.choices.values():
        command.add_argument(
            "--plugin",
            action="append",
            default=[],
            metavar="FILE.py",
            help="run this file, which adds encodings of your own",
        )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # escape what the console cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    args = build_parser().parse_args(argv)
    received = [signal.SIGINT.value]
    try:
        with _ending_as_interrupt(received), needs_full_install():
            _load_plugins(args.plugin)
            args.run(args)
    except BrokenPipeError:  # the reader, such as a player, has left
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError) as error:
        note(f"error: {error}")
        return 1
    except KeyboardInterrupt as stop:
        note(str(stop) or "Stopped.")
        return 128 + received[-1]
    return 0


def _load_plugins(paths: list[str]) -> None:
    for path in paths:
        from fastspeech_spe.plugins import load_plugin

        load_plugin(path)


@contextmanager
def _ending_as_interrupt(received: list[int]) -> Iterator[None]:
    """Treat `kill` and a closed terminal as Ctrl-C, so that unfinished files are cleared away."""
    process = os.getpid()

    def interrupt(number: int, frame: object) -> None:
        if os.getpid() != process:  # a forked worker has no files of its own to clear
            os._exit(128 + number)
        received.append(number)
        raise KeyboardInterrupt

    may_listen = threading.current_thread() is threading.main_thread()
    numbers = [n for n in signal.Signals if n.name in ("SIGTERM", "SIGHUP") and may_listen]
    numbers = [n for n in numbers if signal.getsignal(n) == signal.SIG_DFL]  # `nohup` still holds
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
