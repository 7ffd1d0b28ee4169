"""The audio files under a folder, and which of them a list means."""

import os
import re
import unicodedata
from collections import defaultdict
from pathlib import Path, PurePosixPath

from fastspeech_spe.audio.io import AUDIO_SUFFIXES

DEPTH = 4  # folders searched below a corpus
AUDIO_FOLDERS = ("wavs", "wav", "audio", "clips", ".")  # where an id alone is looked for first


def walk(root: Path) -> dict[Path, list[Path]]:
    """The files in each folder. Links are followed, each folder once; hidden names are left out."""
    files, seen = {}, set()
    for name, folders, names in os.walk(root, followlinks=True):
        folder = Path(name)
        if (real := folder.resolve()) in seen or len(folder.parts) - len(root.parts) > DEPTH:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(f for f in folders if not f.startswith((".", "__MACOSX")))
        files[folder] = [folder / n for n in sorted(names) if not n.startswith(".")]
    return files


def is_audio(path: Path | PurePosixPath) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def written_path(name: str) -> PurePosixPath:
    return PurePosixPath(name.strip().strip("\"'").replace("\\", "/"))


def stem(name: str) -> str:
    """`a1` from `a1`, `a1.wav`, `wavs/a1.wav` or `wavs\\a1.wav`."""
    path = written_path(name)
    return unicodedata.normalize("NFC", path.stem if is_audio(path) else path.name)


def loose(name: str) -> str:
    """What is left of a name after a case-blind disk, or a spreadsheet that drops zeros."""
    name = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return name.lstrip("0") if name.isdigit() else name


class Finder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._folders: set[str] = set()  # the names of those that lead to audio
        for folder, paths in walk(root).items():
            if any(map(is_audio, paths)):
                self._folders.update(self._steps(folder))
            for path in filter(is_audio, paths):
                self._by_stem[loose(path.stem)].append(path)

    def _steps(self, folder: Path) -> list[str]:
        return [loose(part) for part in folder.parts[len(self.root.parts) :]]

    def is_recording(self, name: str) -> bool:
        return bool(self.find(name))

    def find(self, name: str, speaker: str = "") -> list[Path]:
        """The file meant: none, one, or several that the name fits equally well."""
        written, wanted = written_path(name), stem(name)
        if not wanted or len(name) > 1000:
            return []
        found = self._by_stem.get(loose(wanted), [])
        if len(written.parts) > 1:
            # os.path's tests answer False for a name too long to exist; Path's raise.
            homes = [self.root / home / written.parent for home in (".", "wavs", "..")]
            if home := next(filter(os.path.isdir, homes), None):
                names = [written.name] * is_audio(written) + [wanted + s for s in AUDIO_SUFFIXES]
                if path := next(filter(os.path.isfile, (home / n for n in names)), None):
                    return [Path(os.path.normpath(path))]
                return [path for path in found if path.parent == home][:1]

        if loose(speaker) in self._folders:  # never a namesake from another speaker's folder
            found = [path for path in found if loose(speaker) in self._steps(path.parent)]

        def merit(path: Path) -> tuple[bool, ...]:
            folders = self._steps(path.parent)
            place = "/".join(folders) or "."
            return (
                stem(path.name) == wanted,
                loose(written.parent.name) in folders,  # a path from another machine
                *(place == home for home in AUDIO_FOLDERS),
            )

        if len(found) < 2:
            return found
        best = max(map(merit, found))
        found = [path for path in found if merit(path) == best]
        if len({path.parent for path in found}) > 1:
            return found
        order = (written.suffix.lower(), *AUDIO_SUFFIXES)
        return [min(found, key=lambda path: order.index(path.suffix.lower()))]


def is_generic(folder: str) -> bool:
    """Whether a folder's name says that it holds a part of a corpus, not a speaker."""
    kinds = "wavs?|audio|clips?|train(ing)?|val(id|idation)?|dev|test|eval|session|chapter|ch|part"
    kinds += "|batch|day|take|book|disc|cd|set|episode"
    return bool(re.fullmatch(rf"({kinds})[\W_\d]*|\d{{4}}-\d\d-\d\d", folder.lower()))
