"""Every download here is from a server on this machine, which the fixture starts."""

import hashlib
import io
import shutil
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import pytest

from fastspeech_spe.corpus import downloads
from fastspeech_spe.errors import UserError
from fastspeech_spe.prepare import open_corpus


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        server.starts.append(start)
        if start >= len(server.data):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(server.data) - start)
        self.end_headers()
        self.wfile.write(server.data[start : server.stop])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(corpus, tmp_path, monkeypatch):
    """Serves `corpus` in ARCTIC's layout, under both names."""
    rows = [line.split("|") for line in (corpus / "metadata.csv").read_text("utf-8").splitlines()]
    prompts = "".join(f'( {name} "{text}" )\n' for name, text in rows).encode()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as tar:
        tar.add(corpus / "wavs", "slt/wav")
        link = tarfile.TarInfo("slt/link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
        for name in ("slt/etc/txt.done.data", "../../../escaped", str(tmp_path / "escaped")):
            member = tarfile.TarInfo(name)
            member.size = len(prompts)
            tar.addfile(member, io.BytesIO(prompts))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.data, server.starts, server.stop, server.ranges = packed.getvalue(), [], None, True
        url = f"http://127.0.0.1:{server.server_port}/slt.tar.bz2"
        archive = downloads.Archive(url, hashlib.sha256(server.data).hexdigest())
        for name in downloads.ARCHIVES:
            monkeypatch.setitem(downloads.ARCHIVES, name, archive)
        monkeypatch.setenv("FASTSPEECH_SPE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_name_is_downloaded_once(server, tmp_path, monkeypatch):
    for name in ("data_filter", "FilterError"):  # as before Python 3.11.4
        monkeypatch.delattr(tarfile, name, raising=False)
    for _ in range(2):
        assert len(open_corpus("arctic-slt", tmp_path / "work").clips) == 6
    assert server.starts == [0]
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["arctic-slt"]
    assert not [*tmp_path.rglob("escaped"), *tmp_path.rglob("link")]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_goes_on_or_starts_again(server, tmp_path, ranges):
    server.stop, server.ranges = 5000, ranges
    with pytest.raises(UserError, match="Cannot download"):
        downloads.download("ljspeech")
    assert not (tmp_path / "cache/ljspeech").exists()
    server.stop = None
    assert len(list(downloads.download("ljspeech").glob("wav/*"))) == 6
    assert server.starts[-1] == 5000 * ranges


def test_a_run_killed_while_unpacking_starts_cleanly(server, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "copyfileobj", Mock(side_effect=KeyboardInterrupt))
        downloads.download("ljspeech")
    assert {path.name for path in downloads.download("ljspeech").iterdir()} == {"etc", "wav"}


def test_a_users_files_in_the_cache_are_kept(server, tmp_path):
    (work := tmp_path / "cache/ljspeech.download").mkdir(parents=True)
    (work / "archive").write_text("mine")
    with pytest.raises(UserError, match="would be overwritten"):
        downloads.download("ljspeech")
    (work / "archive").rename(work / "moved")
    assert downloads.download("ljspeech").is_dir() and (work / "moved").read_text() == "mine"


def test_a_wrong_checksum_is_refused_and_not_kept(server):
    right, server.data = server.data, server.data[::-1]
    with pytest.raises(UserError, match="wrong checksum"):
        downloads.download("ljspeech")
    server.data = right
    assert downloads.download("ljspeech").is_dir()
