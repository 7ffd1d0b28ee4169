"""The one rule for which paths may be written.

A file that the user named may be replaced, unless it is one of the command's inputs:

    check_outputs([out, timings], inputs=[text, voice])  # then `files.whole_file(out)`

A file whose name we chose is replaced or deleted only if we wrote it. A hidden ledger in its folder
says which those are. It knows a result by its content, so that an edited one is the user's:

    ours = OutputFolder(out)
    ours.check(paths)  # to refuse before the work, and not halfway
    ours.write_bytes(out / "report.html", page)  # or `write_json`, or `whole_file`
    ours.remove(r"[0-9]+\\.wav", keep=paths)

It knows a working file, such as a checkpoint, by its name alone. That costs nothing at each save,
and the file stays ours when it is damaged, renamed into place or restored from a copy:

    ours.reserve(out / "acoustic.pt", out / "acoustic.previous.pt")  # then write them in any way

A folder may have no ledger: release 0.1.0 kept none, and `cp run/*` leaves it behind. There, a
marker file that the caller has found to be ours vouches for the files that come with it:

    ours.adopt(out / "run.json", [out / "config.yaml", out / "acoustic.pt"])

The ledger learns of a file before the file appears, so a kill at any moment locks nobody out.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fastspeech_spe import files
from fastspeech_spe.errors import UserError

LEDGER, VERSION = ".fastspeech-spe.jsonl", 1
ANY = "*"  # in place of a hash: the name is ours, whatever the file holds
Paths = Iterable[str | Path | None]  # None is a flag that was not given


def check_outputs(outputs: Paths, inputs: Paths = ()) -> None:
    """Refuse a named output that is an input, another output, a folder, or read-only."""
    read, written = _identities(inputs), set()
    for path in (Path(path) for path in outputs if path):
        files.check_writable(path)
        if path.exists() and not path.is_file():  # such as /dev/null
            continue
        _check_not_input(path, read)
        if _identity(path) in written:
            raise UserError(f"{path} is named twice, and would be overwritten.")
        written.add(_identity(path))


def _identity(path: Path) -> object:
    """Equal for two names of one file: links, or other capitals where case does not count."""
    with suppress(OSError):
        if (found := path.stat()).st_ino:
            return found.st_dev, found.st_ino
    return os.path.realpath(path)


def _identities(paths: Paths) -> set[object]:
    return {_identity(Path(path)) for path in paths if path}


def _check_not_input(path: Path, inputs: set[object]) -> None:
    if _identity(path) in inputs:
        raise UserError(f"{path} is an input, and would be overwritten. Choose another output.")


class OutputFolder:
    """A folder in which we choose the names. Each path given is `self.path / name`, at any depth.

    The ledger is JSON lines: `{"version": 1}`, then `[name, hashes]`, where a name's last line
    holds. Lines are appended, so a file costs the same however many there are.
    """

    def __init__(self, path: str | Path, inputs: Paths = ()) -> None:
        self.path, self._inputs = Path(path), _identities(inputs)
        if self.path.exists() and not self.path.is_dir():
            raise UserError(f"{path} is a file. Name a folder.")
        self._ledger = self.path / LEDGER
        self._known: dict[str, list[str]] = {}
        lines = self._ledger.read_bytes().splitlines() if self._ledger.exists() else []
        for line in lines:
            with suppress(ValueError):  # a line that a full disk cut short
                match json.loads(line):
                    case {"version": version}:
                        files.check_version(self._ledger, version, VERSION)
                    case [str(name), list(hashes)]:
                        self._known[name] = hashes
        self._is_bloated = len(lines) > 4 * len(self._known) + 100

    def check(self, paths: Iterable[Path]) -> None:
        """Refuse unless each path is free, or holds a file of ours."""
        for path in paths:
            self._replaceable(path)

    def reserve(self, *paths: Path) -> None:
        """As `check`, and from now on these names are ours whatever they hold."""
        self.check(paths)
        names = map(self._name, paths)
        self._record({name: [ANY] for name in names if self._known.get(name) != [ANY]}, True)

    def adopt(self, marker: Path, paths: Iterable[Path]) -> None:
        """If `marker` is there, and new to the ledger, take it and those of `paths` that exist."""
        if marker.is_file() and self._name(marker) not in self._known:
            # The marker goes last, so that a kill cannot leave the rest unadopted.
            found = [path for path in paths if path != marker and path.is_file()] + [marker]
            names = {self._name(path): path for path in found}
            self._record({n: [_hash(p)] for n, p in names.items() if n not in self._known}, True)

    @contextmanager
    def whole_file(self, path: Path) -> Iterator[Path]:
        """As `files.whole_file`, if the name is free or ours."""
        self._replaceable(path)
        # A result can be made again, and waiting for the disk would be most of its cost.
        with files.whole_file(path, durable=False) as part:
            yield part
            name, old, new = self._name(path), self._replaceable(path), _hash(part)
            if ANY not in old and new not in self._known.get(name, ()):
                self._record({name: [new, *old]})  # either is ours, should the rename not happen

    def write_bytes(self, path: Path, data: bytes) -> None:
        with self.whole_file(path) as part:
            part.write_bytes(data)

    def write_json(self, path: Path, value: Any) -> None:
        self.write_bytes(path, files.json_bytes(value))

    def remove(self, pattern: str, keep: Iterable[Path] = ()) -> None:
        """Delete the files of ours whose whole name, from the folder down, matches the regex."""
        kept = set(map(self._name, keep))
        spared = _identities(self.path / name for name in kept)  # `A.wav` may be `a.wav`
        gone: dict[str, list[str]] = {}
        for name in [n for n in self._known if re.fullmatch(pattern, n) and n not in kept]:
            with suppress(UserError):  # no longer ours
                if self._known[name] and _identity(path := self.path / name) not in spared:
                    self._replaceable(path)
                    path.unlink(missing_ok=True)
                    gone[name] = []
        self._record(gone)

    def _name(self, path: Path) -> str:
        if not path.is_relative_to(self.path) or ".." in path.relative_to(self.path).parts:
            raise UserError(f"{path} would be written outside {self.path}.")
        return path.relative_to(self.path).as_posix()

    def _replaceable(self, path: Path) -> list[str]:
        """Refuse what is not ours. Returns the hash, if any, by which the file is known."""
        hashes = self._known.get(self._name(path), [])
        if not os.path.lexists(path):
            return [ANY] if ANY in hashes else []
        _check_not_input(path, self._inputs)
        if ANY in hashes:
            files.check_writable(path)
            return [ANY]
        if hashes and path.is_file():
            found = _hash(path)
            if found in hashes or not path.stat().st_size:  # a power cut leaves files empty
                files.check_writable(path)
                return [found]
        raise UserError(
            f"{path} was edited, or made by another program, and would be overwritten. "
            "Move it, or choose another folder."
        )

    def _record(self, entries: dict[str, list[str]], durable: bool = False) -> None:
        if not entries:
            return
        self._known |= entries
        header = json.dumps({"version": VERSION})
        if self._is_bloated:
            files.write_bytes(self._ledger, (header + _lines(self._known)).encode())
            self._is_bloated = False
            return
        files.make_folder(self.path)
        try:
            with self._ledger.open("a", encoding="ascii") as file:
                file.write(("" if file.tell() else header) + _lines(entries))
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise UserError(f"Cannot write to {self.path}: {error.strerror}.") from error


def _lines(entries: dict[str, list[str]]) -> str:
    """Each starts with its line break, so that one cut short does not spoil the next."""
    return "".join("\n" + json.dumps(entry) for entry in entries.items())


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
