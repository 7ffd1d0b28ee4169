import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).with_name("released.tar.xz"), folder)
    return folder


@pytest.fixture
def released(unpacked, tmp_path, monkeypatch):
    """Work in a copy of what release 0.1.0 stored: see make_files.py."""
    monkeypatch.chdir(shutil.copytree(unpacked, tmp_path / "released"))
