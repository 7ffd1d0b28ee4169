"""`pip install ./speak`, imitated: its files, with only the packages that it would bring."""

import re
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import pytest
import soundfile
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fastspeech_spe.errors import FULL_INSTALL

ROOT = Path(__file__).parents[1]
FULL, SPEAK = (tomllib.loads((ROOT / at / "pyproject.toml").read_text()) for at in (".", "speak"))
# Of data/weights and the full install's other data, what only training and torch read.
LEFT_OUT = r"data/sample/.*|data/weights/(vocoder\.safetensors|phone-models\.npz)"
ONLY = """
import sys
from importlib.machinery import PathFinder
find, allowed = PathFinder.find_spec, {allowed} | sys.stdlib_module_names
hidden = lambda name: name.partition(".")[0] not in allowed and not name.startswith("_sysconfig")
PathFinder.find_spec = lambda name, *rest: None if hidden(name) else find(name, *rest)
from fastspeech_spe.cli import main
"""
owners_of_modules = cache(packages_distributions)


def included(project):
    return project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]


def importable(requirements, follow):
    """The top-level modules that these bring; with `follow`, those of their dependencies too."""
    names, waiting = set(), list(map(Requirement, requirements))
    for each in waiting:  # it grows as it is read
        if not each.marker or each.marker.evaluate({"extra": ""}):
            names.add(canonicalize_name(each.name))
            waiting += map(Requirement, (follow and distribution(each.name).requires) or ())
    found = owners_of_modules().items()
    return {module for module, owners in found if names & {*map(canonicalize_name, owners)}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    for source, target in included(SPEAK).items():
        (site / target).parent.mkdir(parents=True, exist_ok=True)
        source = ROOT / "speak" / source
        (shutil.copytree if source.is_dir() else shutil.copy)(source, site / target)
    allowed = importable(SPEAK["project"]["dependencies"], follow=True) | {"fastspeech_spe"}

    def run(code):
        command = [sys.executable, "-c", ONLY.format(allowed=allowed) + code]
        return subprocess.run(command, cwd=site, capture_output=True, text=True)

    return run


def test_the_two_projects_agree():
    full, light = FULL["project"], SPEAK["project"]
    assert {*light["dependencies"]} <= {
        *full["dependencies"],
        *full["optional-dependencies"]["serve"],
    }
    assert all(full[key] == light[key] for key in ("name", "requires-python", "scripts", "license"))
    lacking = {*full["dependencies"]} - {*light["dependencies"]}
    assert all(importable([each], follow=False) & {*FULL_INSTALL} for each in lacking)

    def data(folder, project):
        paths = ((folder / source).resolve() for source in included(project))
        files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
        return {file.relative_to(ROOT.resolve()).as_posix() for file in files}

    missing = data(ROOT, FULL) - data(ROOT / "speak", SPEAK)
    assert not {name for name in missing if not re.fullmatch(LEFT_OUT, name)}


def test_it_speaks_and_serves(run, tmp_path):
    (tmp_path / "lines.txt").write_text("Zorblat read $5 of café.\nThey record it.\n", "utf-8")
    options = ["--file", f"{tmp_path}/lines.txt", "--pitch=2", "--device=auto", "--timings=a.srt"]
    done = run(f"""
assert main(["synthesize", *{options}, "--out", {str(tmp_path / "out")!r}]) == 0
assert main(["synthesize", "Hello.", "--out", {str(tmp_path / "a.mp3")!r}]) == 0
from fastspeech_spe.server.app import create_app
from fastspeech_spe.server.catalog import Catalog
create_app(Catalog.load())
""")
    assert done.returncode == 0, done.stderr
    assert all(soundfile.info(tmp_path / name).duration > 0.4 for name in ("out/0002.wav", "a.mp3"))


def test_data_that_it_leaves_out_says_what_to_install(run):
    done = run("from fastspeech_spe.files import bundled; bundled('data/sample')")
    assert "UserError: This needs the full install (data/sample is missing)" in done.stderr


def test_it_edits_prosody_and_says_what_copying_needs(run):
    done = run("""
from fastspeech_spe import Voice
prosody = Voice.load().prosody("Hello.", speed=2)
prosody.phones[2].duration = 0.5
print(len(prosody.synthesize().audio))
Voice.load().prosody("Hello.", like="hello.wav")
""")
    assert int(done.stdout) > 11025 and "UserError: This needs the full install" in done.stderr


def test_other_commands_say_what_to_install(run, tiny_run, tiny_corpus, tmp_path):
    wav, out = next((tiny_corpus / "wavs").iterdir()), tmp_path / "out"
    commands = [
        ["synthesize", "Hi.", "--voice", tiny_run, "--out", f"{out}.wav"],
        ["synthesize", "Hi.", "--vocoder", "griffin-lim", "--out", f"{out}.wav"],
        ["vocode", wav, "--out", f"{out}.wav"],
        ["export", "--out", f"{out}.onnx"],
        ["evaluate", tiny_run],
        ["demo", "--out", out],
        *([name, "sample", "--out", out] for name in ("train", "compare", "prepare", "align")),
    ]
    done = run(f"print([main(each) for each in {[list(map(str, each)) for each in commands]}])")
    assert done.stdout.strip() == str([1] * len(commands)), done.stderr
    assert done.stderr.count("run: pip install .\n") == len(commands), done.stderr
    assert not list(tmp_path.iterdir())
