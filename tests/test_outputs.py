import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fastspeech_spe.errors import UserError
from fastspeech_spe.files import whole_file, write_bytes, write_json
from fastspeech_spe.outputs import LEDGER, OutputFolder, check_outputs

OUT = Path("out")
A, B = OUT / "a.txt", OUT / "deep" / "b.txt"


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    OUT.mkdir()


def names():
    return sorted(path.name for path in OUT.rglob("*") if path.is_file() and path.name != LEDGER)


def test_two_writers_of_one_file_leave_one_whole_file():
    with whole_file(A) as first, first.open("w") as slow:
        slow.write("long and ")
        slow.flush()
        write_bytes(A, b"short")
        assert A.read_text() == "short"
        slow.write("slow")
    assert A.read_text() == "long and slow" and names() == ["a.txt"]


def test_a_link_is_written_through_and_the_mode_is_kept():
    A.write_text("old")
    A.chmod(0o600)
    Path("link").symlink_to(A)
    with whole_file(Path("link")) as part:
        assert part.stat().st_mode & 0o777 == 0o600  # private while it is written, too
        part.write_text("new")
    assert Path("link").is_symlink() and A.read_text() == "new"
    assert A.stat().st_mode & 0o777 == 0o600


def test_a_read_only_file_is_refused():
    A.write_text("old")
    A.chmod(0o444)
    for attempt in (lambda: write_bytes(A, b"new"), lambda: check_outputs([A])):
        with pytest.raises(UserError, match="read-only"):
            attempt()
    assert A.read_text() == "old"


def test_the_longest_name_and_one_that_is_not_utf8_are_written():
    odd = os.fsdecode(b"caf\xe9")
    for name in ("é" * 127, odd):
        write_json(OUT / name, name)
        assert json.loads((OUT / name).read_bytes()) == name
    for data in (b"1", b"2"):
        OutputFolder(OUT).write_bytes(OUT / f"{odd}.txt", data)
    assert (OUT / f"{odd}.txt").read_bytes() == b"2"


def test_a_killed_writers_part_is_cleared_and_a_living_ones_is_not():
    code = "import os, pathlib; from fastspeech_spe.files import whole_file\n"
    code += "with whole_file(pathlib.Path('out/a.txt')): "
    (OUT / ".film.mkv.part").touch()  # a browser's
    with whole_file(OUT / "c.txt") as living:
        subprocess.run([sys.executable, "-c", code + "os._exit(0)"], check=True)
        assert len(names()) == 3
        subprocess.run([sys.executable, "-c", code + "pass"], check=True)
        assert names() == [living.name, ".film.mkv.part", "a.txt"]


def test_a_named_output_may_be_anything_but_an_input_by_any_name():
    A.write_text("text")
    Path("soft").symlink_to(A)
    Path("hard").hardlink_to(A)
    check_outputs([A, None, os.devnull, os.devnull], [B, None])
    for name in (A.absolute(), "soft", "hard", "out/../out/a.txt"):
        with pytest.raises(UserError, match="input"):
            check_outputs([name], [A])
    with pytest.raises(UserError, match="twice"):
        check_outputs(["new", "./out/../new"])


def test_our_files_are_replaced_also_in_a_copy_of_the_folder():
    for text in (b"first", b"second"):
        OutputFolder(OUT).write_bytes(B, text)
    shutil.copytree(OUT, "copy", copy_function=shutil.copyfile)
    OutputFolder("copy").write_bytes(Path("copy/deep/b.txt"), b"third")
    assert B.read_text() == "second" and Path("copy/deep/b.txt").read_text() == "third"


@pytest.mark.parametrize("case", ["foreign", "edited", "input", "outside"])
def test_what_is_not_ours_is_neither_replaced_nor_deleted(case):
    path = OUT / "../a.txt" if case == "outside" else A
    if case in ("edited", "input"):
        OutputFolder(OUT).write_bytes(path, b"mine" if case == "input" else b"ours")
    if case == "outside":
        (OUT / LEDGER).write_text('["../a.txt", ["*"]]')
    path.write_text("mine")
    folder = OutputFolder(OUT, [path] if case == "input" else [])
    for attempt in (folder.reserve, lambda p: folder.check([p]), lambda p: folder.write_json(p, 1)):
        with pytest.raises(UserError, match=r"a\.txt"):
            attempt(path)
    folder.remove(".*")
    assert path.read_text() == "mine"


def test_a_file_that_appears_while_ours_is_made_is_kept():
    with pytest.raises(UserError, match="overwritten"), OutputFolder(OUT).whole_file(A):
        A.write_text("mine")
    assert A.read_text() == "mine" and names() == ["a.txt"]


def test_removing_takes_only_the_matching_files_of_ours():
    folder, paths = OutputFolder(OUT), [OUT / f"vocoder-{step}.pt" for step in (1, 2, 3)]
    folder.reserve(*paths[:2], A)
    for path in (*paths, A):
        path.write_text("weights")
    OutputFolder(OUT).remove(r"vocoder-.*\.pt", keep=[paths[1]])
    assert names() == ["a.txt", "vocoder-2.pt", "vocoder-3.pt"]
    paths[0].write_text("a name that we gave up")
    with pytest.raises(UserError, match="overwritten"):
        OutputFolder(OUT).reserve(paths[0])


def test_a_reserved_name_stays_ours_whatever_it_holds():
    OutputFolder(OUT).reserve(A)
    OutputFolder(OUT).write_bytes(A, b"sound")
    A.write_text("damaged")
    OutputFolder(OUT).write_bytes(A, b"sound again")
    assert A.read_text() == "sound again"


def test_a_marker_vouches_once_for_a_folder_with_no_ledger():
    marker, late = OUT / "run.json", OUT / "late.txt"
    A.write_text("ours")
    OutputFolder(OUT).adopt(marker, [A])
    with pytest.raises(UserError, match="overwritten"):
        OutputFolder(OUT).check([A])
    marker.write_text("{}")
    OutputFolder(OUT).adopt(marker, [A, late])
    late.write_text("mine")
    folder = OutputFolder(OUT)
    folder.adopt(marker, [A, late])
    folder.reserve(marker, A)
    with pytest.raises(UserError, match="late"):
        folder.check([late])


def test_stopping_at_any_byte_of_the_ledger_locks_nobody_out():
    OutputFolder(OUT).write_bytes(A, b"first")
    before = (OUT / LEDGER).stat().st_size
    OutputFolder(OUT).write_bytes(A, b"second")
    ledger = (OUT / LEDGER).read_bytes()
    for size in range(before, len(ledger) + 1):
        (OUT / LEDGER).write_bytes(ledger[:size])
        A.write_bytes(b"first")  # the rename had not happened
        for text in (b"third", b"fourth"):
            OutputFolder(OUT).write_bytes(A, text)
        assert A.read_bytes() == b"fourth"


def test_the_ledger_does_not_grow_with_reruns_and_has_a_version():
    for count in range(300):
        OutputFolder(OUT).write_json(A, count)
    assert len((OUT / LEDGER).read_text().splitlines()) < 110
    (OUT / LEDGER).write_text('{"version": 2}')
    with pytest.raises(UserError, match="version 2"):
        OutputFolder(OUT)
