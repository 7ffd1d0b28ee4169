"""The corpora that have a name: bundled, or downloaded once into the cache."""

import hashlib
import shutil
import tarfile
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from fastspeech_spe import __version__
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import cache_folder, sole_writer
from fastspeech_spe.outputs import LEDGER, OutputFolder
from fastspeech_spe.progress import note, progress_bar

CHUNK = 1 << 18
TRIES = 3  # in a row that bring no new byte


@dataclass(frozen=True)
class Archive:
    url: str
    sha256: str


ARCHIVES = {
    "ljspeech": Archive(
        "https://data.keithito.com/data/speech/LJSpeech-1.1.tar.bz2",
        "be1a30453f28eb8dd26af4101ae40cbf2c50413b1bb21936cbcdc6fae3de8aa5",
    ),
    "arctic-slt": Archive(
        "http://festvox.org/cmu_arctic/packed/cmu_us_slt_arctic.tar.bz2",
        "7c173297916acf3cc7fcab2713be4c60b27312316765a90934651d367226b4ea",
    ),
}


def download(name: str) -> Path:
    """The folder of a corpus in `ARCHIVES`. It exists only once it is checked and unpacked."""
    folder, archive = cache_folder() / name, ARCHIVES[name]
    if folder.is_dir():
        return folder
    if folder.exists():
        raise UserError(f"{folder} is a file, where the corpus would be unpacked. Move it.")
    work = cache_folder() / f"{name}.download"
    with sole_writer(work):
        packed, unpacked = work / "archive", work / ".unpacking"
        OutputFolder(work).reserve(packed)
        _fetch(archive.url, packed)
        with packed.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != archive.sha256:
            packed.unlink()
            raise UserError(
                f"The download of {archive.url} has the wrong checksum ({found}, not "
                f"{archive.sha256}), and was deleted. Try again."
            )
        shutil.rmtree(unpacked, ignore_errors=True)
        _unpack(packed, unpacked)
        inside = list(unpacked.iterdir())
        (inside[0] if len(inside) == 1 else unpacked).replace(folder)
        packed.unlink()
    if {path.name for path in work.iterdir()} <= {LEDGER, ".lock", unpacked.name}:
        shutil.rmtree(work, ignore_errors=True)
    return folder


def _fetch(url: str, path: Path) -> None:
    """Go on from what `path` holds, for as long as each try brings more."""
    path.touch()
    note(f"Downloading {url} into {path.parent.parent}")
    most, failures = path.stat().st_size, 0
    while True:
        try:
            return _fetch_rest(url, path)
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code == 416:  # nothing is left to fetch
                return None
            size = path.stat().st_size
            most, failures = max(most, size), 0 if size > most else failures + 1
            if failures == TRIES:
                raise UserError(
                    f"Cannot download {url}: {getattr(error, 'reason', error)}. The same command "
                    "goes on from there; or unpack the archive yourself, and name its folder."
                ) from error


def _fetch_rest(url: str, path: Path) -> None:
    headers = {"User-Agent": f"fastspeech-spe/{__version__}"}
    if done := path.stat().st_size:
        headers["Range"] = f"bytes={done}-"
    with urlopen(Request(url, headers=headers), timeout=30) as response:
        if response.status != 206:  # the server starts afresh
            done = 0
        total = done + int(response.headers.get("Content-Length", 0))
        with (
            path.open("ab" if done else "wb") as file,
            progress_bar("Downloading", total or 1, done) as update,
        ):
            while chunk := response.read(CHUNK):
                done += file.write(chunk)
                update(done, f"{done / 1e6:.0f} MB")
    if done < total:
        raise HTTPException("the connection closed early")


def _unpack(packed: Path, folder: Path) -> None:
    """Plain files alone, and none outside `folder`. Python has tarfile's filters from 3.11.4."""
    folder = folder.resolve()
    with (
        packed.open("rb") as file,
        tarfile.open(fileobj=file, mode="r|*") as tar,
        progress_bar("Unpacking", packed.stat().st_size) as update,
    ):
        for member in tar:
            path = (folder / member.name).resolve()
            if member.isfile() and folder in path.parents and (data := tar.extractfile(member)):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as copy:
                    shutil.copyfileobj(data, copy)
            update(file.tell())
