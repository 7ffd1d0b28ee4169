"""espeak-ng's C library: its languages, and the phones of a clause."""

import ctypes
import locale
import re
import threading
from functools import cache

from fastspeech_spe.errors import UserError, needs_extra
from fastspeech_spe.phones import split_phones
from fastspeech_spe.tokens import Tokens

# The library has one voice and one output buffer for the whole process.
_LOCK = threading.RLock()
_UTF8, _IPA, _TABS = 1, 2, ord("\t") << 8  # the input; the output, with tabs between phonemes
SWITCH = r"\([a-z-]+\)"  # before and after a word that is read as another language's

# Where a phoneme has no IPA name, some of its ASCII name comes through. A dot is retroflex or
# emphatic, a hyphen is weak or unreleased, and a plus is a tone.
_ASCII = str.maketrans(
    dict(zip('AKNSXZΦ?^`.+["#', "ɑɬŋʃχʒɸʔʲʼ˞1\u032a\u0308\u0325", strict=True))
    | dict.fromkeys("-\t\x01")
)


class _Voice(ctypes.Structure):
    """The start of `espeak_VOICE`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("languages", ctypes.c_void_p),
        ("identifier", ctypes.c_char_p),
    )


@cache
def _library() -> ctypes.CDLL:
    with needs_extra("espeak"):
        import espeakng_loader

    library, data = ctypes.CDLL(espeakng_loader.get_library_path()), espeakng_loader.get_data_path()
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    library.espeak_GetCurrentVoice.restype = ctypes.POINTER(_Voice)
    library.espeak_ListVoices.restype = ctypes.POINTER(ctypes.POINTER(_Voice))
    library.espeak_ng_InitializePath(data.encode(locale.getencoding(), "replace"))
    ours = locale.setlocale(locale.LC_CTYPE)
    failed = library.espeak_ng_Initialize(None)
    locale.setlocale(locale.LC_CTYPE, ours)  # it sets the whole process's
    if failed:
        raise UserError(
            f"espeak-ng cannot read its data in {data}. It needs a path of under 160 bytes: "
            "install into an environment with a shorter and plainer one."
        )
    return library


@cache
def _voices() -> dict[str, tuple[int, str, str]]:
    """By each code of a language: the priority, name and title of its best voice."""
    best: dict[str, tuple[int, str, str]] = {}
    with _LOCK:
        for pointer in _library().espeak_ListVoices(None):
            if not pointer:
                break
            voice, address = pointer.contents, pointer.contents.languages
            name = re.split(r"[/\\]", voice.identifier.decode())[-1]
            codes = {name.lower(): 0}
            while item := ctypes.string_at(address):  # a byte of priority, then the code
                codes.setdefault(item[1:].decode().lower(), item[0])
                address += len(item) + 1
            for code, priority in codes.items():
                found = priority, name, voice.name.decode()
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


def _translate(voice: str, text: str, mode: int) -> str:
    with _LOCK:
        library = _library()
        current = library.espeak_GetCurrentVoice().contents.identifier or b""
        loaded = re.split(rb"[/\\]", current)[-1] == voice.encode()
        if not loaded and library.espeak_ng_SetVoiceByName(voice.encode()):
            raise UserError(f"espeak-ng cannot load its voice '{voice}'. Install it again.")
        data, clauses = text.encode(), []
        rest = ctypes.c_char_p(data)
        while rest:
            clauses.append(library.espeak_TextToPhonemes(ctypes.byref(rest), _UTF8, mode) or b"")
    return b" ".join(clauses).decode(errors="ignore")


def transcribe(voice: str, text: str) -> str:
    """IPA, with spaces between words and tabs between phonemes."""
    ipa = re.sub(r"(?<=[^\sˈˌ)])ɜ(?!\S)", "3", _translate(voice, text, _IPA | _TABS))
    if not re.search(r"\d", ipa):
        return ipa
    # The IPA keeps a tone's first digit alone, which would merge Mandarin's 55 and 51.
    ours, named = (re.split(r"(\s)", each) for each in (ipa, _translate(voice, text, _TABS)))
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
