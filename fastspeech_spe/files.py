"""Reading users' text, and writing so that a crash or a second process loses nothing.

Whether a path may be written at all is decided in `outputs`.
"""

import hashlib
import itertools
import json
import os
import platform
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from fastspeech_spe.errors import INSTALL_ALL, UserError

WholeFile: TypeAlias = Callable[[Path], AbstractContextManager[Path]]  # as `whole_file`
PART = re.compile(r"\..*\.(?P<host>[0-9a-f]{8})-(?P<pid>[0-9]{1,9})-[0-9]+\.part", re.DOTALL)
ABANDONED_SECONDS = 24 * 3600  # for a part whose writer is on another machine
_serial = itertools.count()


def bundled(relative: str) -> Path:
    """A path under `configs/` or `data/`: in the wheel's copy, or at the top of a checkout."""
    package = Path(__file__).parent
    if not (package / "bundled").is_dir():
        return package.parent / relative
    if not (path := package / "bundled" / relative).exists():  # ./speak has only what it reads
        raise UserError(f"This needs the full install ({relative} is missing). {INSTALL_ALL}")
    return path


def cache_folder() -> Path:
    """Where downloads are kept."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fastspeech-spe"
    return Path(os.environ.get("FASTSPEECH_SPE_CACHE") or default)


@contextmanager
def utf8_only(source: object) -> Iterator[None]:
    """Wrap the decoding of `source`, so that another encoding is a clear error."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise UserError(f"{source} is not UTF-8 text. Save it as UTF-8 and try again.") from error


def read_text(path: Path) -> str:
    with utf8_only(path):
        return path.read_text(encoding="utf-8-sig")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file to write.")
    # The mode too, since `access` lets root write anything.
    if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise UserError(f"{path} is read-only. Make it writable, or choose another name.")


@contextmanager
def whole_file(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only once it is complete.

    A link is written through, and a replaced file keeps its mode. Of two writers, the last wins.
    `durable` waits for the disk, so that the file outlasts a power cut.
    """
    check_writable(path)
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        yield path
        return
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    make_folder(target.parent)
    _sweep(target.parent.absolute())
    # 50 characters are at most 200 of the 255 bytes that a name may have.
    part = target.with_name(f".{target.name[:50]}.{_host()}-{os.getpid()}-{next(_serial)}.part")
    try:
        part.touch()
        if target.exists():
            _copy_rights(target, part)
        yield part
        if durable:
            with part.open("rb+") as file:
                os.fsync(file.fileno())
        part.replace(target)
    except BaseException as error:
        with suppress(OSError):
            part.unlink()
        # Unless another file, or the reader of standard output, is at fault.
        failed = isinstance(error, OSError) and error.filename in (None, str(part))
        if failed and not isinstance(error, BrokenPipeError):
            reason = getattr(error, "strerror", None) or error
            raise UserError(f"Cannot write {path}: {reason}.") from error
        raise


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise UserError(f"{folder} is a file, where a folder is needed.") from None
    except OSError as error:
        raise UserError(f"Cannot make the folder {folder}: {error.strerror}.") from error


def _copy_rights(old: Path, new: Path) -> None:
    rights = old.stat()
    with suppress(OSError, AttributeError):  # FAT has no modes, and Windows no `chown`
        new.chmod(rights.st_mode & 0o777)
        os.chown(new, -1, rights.st_gid)
        os.chown(new, rights.st_uid, -1)


def _host() -> str:
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"


@lru_cache(1024)
def _sweep(folder: Path) -> None:
    """Delete what killed writers left, once a process: listing a folder for each file is slow."""
    for part in folder.glob(".*.part"):
        if writer := PART.fullmatch(part.name):
            with suppress(OSError):
                dead = writer["host"] == _host() and _has_ended(int(writer["pid"]))
                if dead or time.time() - part.stat().st_mtime > ABANDONED_SECONDS:
                    part.unlink()


def _has_ended(pid: int) -> bool:
    try:
        if os.name == "posix":  # on Windows, this call would end it
            os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def write_bytes(path: Path, data: bytes) -> None:
    with whole_file(path) as part:
        part.write_bytes(data)


def json_bytes(value: Any) -> bytes:
    # The stray bytes of a file name that is not UTF-8 become JSON's escapes, and so read back.
    return json.dumps(value, ensure_ascii=False, indent=1).encode(errors="backslashreplace") + b"\n"


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, json_bytes(value))


def check_version(source: object, found: object, supported: int) -> None:
    """Refuse a stored file whose format this release does not know."""
    if found != supported:
        raise UserError(
            f"{source} has format version {found!r}, and this release reads version {supported}. "
            "Upgrade fastspeech-spe to open it."
        )


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Create `folder` and hold it against other processes. The lock ends with the process."""
    from filelock import FileLock, Timeout

    make_folder(folder)
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"Another process is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    with held:
        yield
