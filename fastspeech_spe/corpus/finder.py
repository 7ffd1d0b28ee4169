"""The audio files under a folder, and which of them a list means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath, PurePosixPath

from fastspeech_spe.audio.io import AUDIO_SUFFIXES

DEPTH = 4  # folders searched below a corpus
AUDIO_FOLDERS = ("wavs", "wav", "audio", "clips", "")  # where an id alone is looked for first
MICROPHONE = re.compile(r"_mic[12]$")  # VCTK has each clip twice; the first is used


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


def is_audio(path: PurePath) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def written(name: str) -> PurePosixPath:
    return PurePosixPath(name.strip().strip("\"'").replace("\\", "/"))


def stem(name: str) -> str:
    """`a1` from `a1`, `a1.wav`, `wavs/a1.wav` or `wavs\\a1.wav`."""
    path = written(name)
    return unicodedata.normalize("NFC", path.stem if is_audio(path) else path.name)


def loose(name: str) -> str:
    """What is left of a name after a case-blind disk, or a spreadsheet that drops zeros."""
    name = MICROPHONE.sub("", " ".join(unicodedata.normalize("NFKC", name).casefold().split()))
    return name.lstrip("0") or "0" if name.isdigit() else name


class Finder:
    def __init__(self, root: Path) -> None:
        self.root, self._folders = root, set[str]()  # the names of those that lead to audio
        self._files: dict[tuple[str, str], list[Path]] = defaultdict(list)  # by folder and stem
        for folder, paths in walk(root).items():
            steps = {loose(part) for part in folder.relative_to(root).parts}
            for path in filter(is_audio, paths):
                self._folders |= steps
                for step in {"", *steps}:
                    self._files[step, loose(path.stem)].append(path)

    def knows(self, name: str) -> bool:
        return ("", loose(stem(name))) in self._files or ("/" in name and bool(self.find(name)))

    def folders(self, name: str, speaker: str = "") -> set[str]:
        """The folders here that a row names, in its path or else as its speaker."""
        in_path = self._folders.intersection(map(loose, written(name).parts[:-1]))
        return in_path or self._folders & {loose(speaker)}

    def find(self, name: str, speaker: str = "") -> list[Path]:
        """The file meant: none, one, or several that the name fits equally well."""
        given, wanted = written(name), stem(name)
        # os.path's tests answer False for a name too long to exist; Path's raise.
        homes = (self.root / home / given.parent for home in (".", "wavs", "..", "../.."))
        if len(given.parts) > 1 and (home := next(filter(os.path.isdir, homes), None)):
            names = [given.name] * is_audio(given) + [wanted + s for s in AUDIO_SUFFIXES]
            if path := next(filter(os.path.isfile, (home / n for n in names)), None):
                return [Path(os.path.normpath(path))]
        folders = self.folders(name, speaker) or {""}  # never a namesake from another speaker's
        found = min((self._files.get((f, loose(wanted)), []) for f in sorted(folders)), key=len)
        if len(found) < 2:
            return found

        def rank(path: Path) -> tuple[bool, ...]:
            place = "/".join(path.parts[len(self.root.parts) : -1]).lower()
            return stem(path.name) == wanted, *(place == home for home in AUDIO_FOLDERS)

        best, order = max(map(rank, found)), (given.suffix.lower(), *AUDIO_SUFFIXES)
        found = [path for path in found if rank(path) == best]
        found.sort(key=lambda path: order.index(path.suffix.lower()))
        return found if len({path.parent for path in found}) > 1 else found[:1]


def audio_files(files: Iterable[Path]) -> list[Path]:
    """Those that are audio, the preferred formats first."""
    return sorted(filter(is_audio, files), key=lambda p: AUDIO_SUFFIXES.index(p.suffix.lower()))
