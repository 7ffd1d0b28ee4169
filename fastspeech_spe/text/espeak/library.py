"""espeak-ng: its languages, and the phones of a clause.

The library runs in a child process, since some texts crash it, such as a long run of "a.".
It also keeps one voice for the whole process, and sets the process's locale.
"""

import atexit
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from fastspeech_spe.errors import UserError, needs_extra
from fastspeech_spe.phones import split_phones
from fastspeech_spe.tokens import Tokens

IPA, TABS = 2, ord("\t") << 8  # modes of its output: the second puts tabs between phonemes
SWITCH = r"\([a-z-]+\)"  # before and after a word that is read as another language's

# Where a phoneme has no IPA name, some of its ASCII name comes through. A dot is retroflex or
# emphatic, a hyphen is weak or unreleased, and a plus is a tone.
_ASCII = str.maketrans(
    dict(zip('AKNSXZΦ?^`.+["#', "ɑɬŋʃχʒɸʔʲʼ˞1\u032a\u0308\u0325", strict=True))
    | dict.fromkeys("-\t\x01")
)


class _Worker:
    """Answers one thread at a time. It starts when first asked, and again after a crash."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, request: object) -> Any:
        """None if the library crashed."""
        with self._lock:
            if self.process is None or self.process.poll() is not None:
                self.stop()
                self.process = _start()
            assert self.process.stdin and self.process.stdout
            answer = b""
            try:
                with suppress(OSError):
                    self.process.stdin.write(json.dumps(request).encode() + b"\n")
                    self.process.stdin.flush()
                    answer = self.process.stdout.readline()
            finally:
                if not answer:  # after an interruption, its next line would answer this request
                    self.stop()
            return json.loads(answer or "null")

    def stop(self) -> None:
        if self.process:
            with suppress(OSError), self.process:
                self.process.kill()
        self.process = None


def _start() -> "subprocess.Popen[bytes]":
    with needs_extra("espeak"):
        import espeakng_loader

    script, library = Path(__file__).with_name("worker.py"), espeakng_loader.get_library_path()
    return subprocess.Popen(
        [sys.executable, "-I", "-S", script, library],
        cwd=espeakng_loader.get_data_path(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


@cache
def _worker(owner: int) -> _Worker:
    """By process id, so that a fork does not share its parent's."""
    worker = _Worker()
    atexit.register(worker.stop)
    return worker


@cache
def _voices() -> dict[str, tuple[int, str, str]]:
    """By each code of a language: the priority, name and title of its best voice."""
    if not (voices := _worker(os.getpid()).ask(None)):
        raise UserError("espeak-ng does not start. Install the package espeakng-loader again.")
    best: dict[str, tuple[int, str, str]] = {}
    for name, title, codes in voices:
        for code, priority in (codes | {name.lower(): 0}).items():
            found = priority, name, title
            best[code] = min(found, best.get(code, found))
    return best


@cache
def voice_for(language: str) -> str:
    """espeak-ng's voice for a code such as de, es-mx or zh. A region that it lacks is ignored."""
    voices = _voices()
    _, name, _ = voices.get(language) or voices.get(language.partition("-")[0]) or (0, "", "")
    if name and transcribe(name, "a 1").strip():  # a few come without their dictionaries
        return name
    titled = [code for code, (_, _, title) in voices.items() if language in title.lower().split()]
    if titled and not name:
        raise UserError(f"Name a language by its code: --set data.language={min(titled, key=len)}")
    codes = sorted(code for code in voices if "-" not in code and code != language)
    raise UserError(
        f"espeak-ng has no language '{language}'. Use data.language=other, to train on "
        f"characters, or one of: {' '.join(codes)}."
    )


def translate(voice: str, text: str, mode: int) -> str:
    """The library's own output."""
    if (phonemes := _worker(os.getpid()).ask([voice, text, mode])) is None:
        raise UserError(f"espeak-ng fails on '{text}' in language '{voice}'. Write it another way.")
    return phonemes


def transcribe(voice: str, text: str) -> str:
    """IPA, with spaces between words and tabs between phonemes."""
    ipa = re.sub(r"(?<=[^\sˈˌ)])ɜ(?!\S)", "3", translate(voice, text, IPA | TABS))
    if not re.search(r"\d", ipa):
        return ipa
    # The IPA keeps a tone's first digit alone, which would merge Mandarin's 55 and 51.
    ours, named = (re.split(r"(\s)", each) for each in (ipa, translate(voice, text, TABS)))
    for index, name in enumerate(named if len(named) == len(ours) else ()):
        if (last := ours[index][-1:]).isdigit() and (tone := re.search(rf"{last}\d\d?$", name)):
            ours[index] = ours[index][:-1] + tone[0]
    return "".join(ours)


def spoken_words(ipa: str) -> list[Tokens]:
    """The tokens of each word in what `transcribe` gives."""
    ipa = re.sub(rf"{SWITCH}|(?<!\S)\d+", "", ipa)  # a tone must have a phone to lie on
    return [
        tokens
        for word in ipa.translate(_ASCII).lower().split(" ")
        if (tokens := split_phones(word))
    ]
