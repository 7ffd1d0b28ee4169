"""espeak-ng's C library in a process of its own. `library.py` runs this file, and says why.

Its argument is the library's path, and it starts in the data's folder. It answers each line of
JSON with one: `[voice, text, mode]` with the phonemes, and `null` with the list of voices.
"""

import ctypes
import json
import os
import sys
from collections.abc import Iterator

UTF8 = 1


class Voice(ctypes.Structure):
    """The start of `espeak_VOICE`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("languages", ctypes.c_void_p),
        ("identifier", ctypes.c_char_p),
    )


def voices(library: ctypes.CDLL) -> Iterator[tuple[str, str, dict[str, int]]]:
    """Each one's name, its title, and its priority for each code of a language."""
    for pointer in library.espeak_ListVoices(None):
        if not pointer:
            return
        voice, codes = pointer.contents, {}
        address = voice.languages
        while item := ctypes.string_at(address):  # a byte of priority, then the code
            codes[item[1:].decode().lower()] = item[0]
            address += len(item) + 1
        name = os.path.basename(voice.identifier.decode())  # noqa: PTH119 (pathlib is slow to load)
        yield name, voice.name.decode(), codes


def phonemes(library: ctypes.CDLL, text: bytes, mode: int) -> str:
    rest, clauses = ctypes.c_char_p(text), []
    while rest:
        clauses.append(library.espeak_TextToPhonemes(ctypes.byref(rest), UTF8, mode) or b"")
    return b" ".join(clauses).decode(errors="ignore")


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the library prints warnings
    library = ctypes.CDLL(sys.argv[1])
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    library.espeak_ListVoices.restype = ctypes.POINTER(ctypes.POINTER(Voice))
    library.espeak_ng_InitializePath(b".")  # it has room for only 160 bytes of path
    if library.espeak_ng_Initialize(None):
        return
    current = None
    for line in sys.stdin:
        if request := json.loads(line):
            voice, text, mode = request
            if voice != current and library.espeak_ng_SetVoiceByName(voice.encode()):
                return
            current = voice
        answer = phonemes(library, text.encode(), mode) if request else list(voices(library))
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
