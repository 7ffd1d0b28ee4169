import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from fastspeech_spe import UserError, Voice, plugins
from fastspeech_spe.cli import build_parser, main
from fastspeech_spe.config import HeadConfig
from fastspeech_spe.model.output_mlp import OUTPUT_MLPS, OutputMLP
from fastspeech_spe.plugins import load_plugin
from fastspeech_spe.study import comparison, runs

EXAMPLE = Path(__file__).parents[1] / "examples" / "snake_head.py"
BUILT_IN = dict(OUTPUT_MLPS)
HEAD = """\
from pathlib import Path
from torch import nn
Path("ran").touch()
OUTPUT_MLPS = {"mine": lambda width, head: (nn.Sequential(nn.Linear(width, 8), nn.Tanh()), 8)}
"""


def new_process():
    OUTPUT_MLPS.clear()
    OUTPUT_MLPS.update(BUILT_IN)
    plugins.PLUGINS.clear()
    plugins._installed.cache_clear()
    sys.modules.pop("my_head", None)
    Path("ran").unlink(missing_ok=True)


@pytest.fixture(autouse=True)
def head(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # so an import by name would succeed
    Path("my_head.py").write_text(HEAD)
    yield Path("my_head.py")
    new_process()


@pytest.fixture
def run(tiny_store, tiny_yaml):
    """A command on the tiny corpus and model."""
    common = [str(tiny_store.folder), f"--config={tiny_yaml}", "--steps=1"]
    common += ["--set=train.validations=1"]
    return lambda command, flags: main([command, *common, *flags.split()])


def test_a_voice_names_its_plugin_and_never_runs_it(run, head, capsys, tmp_path):
    assert run("train", "--out run --encoding mine --plugin my_head.py") == 0
    assert str(tmp_path).encode() not in Path("run/voice.safetensors").read_bytes()
    shutil.copy(head, "run")
    new_process()
    speak = ["synthesize", "Hello.", "--voice=run", "--out=a.wav"]
    assert main(speak) == 1 and not Path("ran").exists()
    assert "'mine' comes from the plugin 'my_head.py'" in capsys.readouterr().err
    assert main([*speak, "--plugin=my_head.py"]) == 0 and Path("a.wav").exists()

    head.write_text(HEAD.replace("8", "9"))
    assert main([*speak, "--plugin=my_head.py"]) == 1
    assert "does not fit the plugin my_head.py" in capsys.readouterr().err


def test_every_command_takes_one():
    (commands,) = build_parser()._subparsers._group_actions
    assert all("--plugin" in command.format_help() for command in commands.choices.values())


def test_an_entry_point_is_imported_only_for_its_encoding(run, tiny_run):
    (record := Path("heads-1.0.dist-info")).mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: heads\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(f"[{plugins.GROUP}]\nmine = my_head\nbad = missing\n")
    new_process()
    Voice.load(tiny_run)
    with pytest.raises(UserError, match="siren_slow, mine, bad, not 'other'"):
        plugins.require_encoding("other")
    with pytest.raises(UserError, match="plugin missing failed"):
        plugins.require_encoding("bad")
    assert not Path("ran").exists()
    assert run("train", "--out run --encoding mine") == 0
    new_process()
    assert Voice.load("run").info.plugin == "my_head"


def test_compare_trains_an_edited_plugins_arm_anew(run, head, monkeypatch):
    trained, train = [], runs.train
    monkeypatch.setattr(runs, "train", lambda *a, **k: trained.append(a[2]) or train(*a, **k))
    monkeypatch.setattr(comparison, "write_report", lambda *_: None)

    def compare(source):
        head.write_text(source)
        trained.clear()
        assert run("compare", "--out c --encodings none,mine --seeds 1 --plugin my_head.py") == 0
        return [c.encoding for c in trained], json.loads(Path("c/results.json").read_text())

    arms, first = compare(HEAD)
    assert arms == ["none", "mine"] and "--plugin=my_head.py" in first["command"]
    arms, second = compare(HEAD.replace("Tanh", "ReLU"))
    assert arms == ["mine"] and second["arms"]["mine"]["psnr"] != first["arms"]["mine"]["psnr"]
    assert json.loads(Path(f"c/results.{first['revision']}.json").read_text()) == first
    arms, third = compare(HEAD)
    assert not arms and third["arms"]["mine"]["psnr"] == first["arms"]["mine"]["psnr"]


def test_the_example_trains_and_its_onnx_voice_needs_no_plugin(run):
    assert load_plugin(EXAMPLE) == ["snake", "snake_pe"]
    assert OutputMLP("snake", 8, HeadConfig()).out.in_features == 8
    assert run("train", "--out run --encoding snake_pe --steps 3") == 0
    voice = Voice.load("run")
    assert voice.engine.model.output_mlp.hidden[2].log_frequency.abs().max() > 0
    new_process()
    assert main(["export", "run", "--out=a.onnx", f"--plugin={EXAMPLE}"]) == 0
    new_process()
    mels = [one.synthesize("Hello.").mel for one in (voice, Voice.load("a.onnx"))]
    np.testing.assert_allclose(*mels, atol=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("touch()", "touch(", "SyntaxError.*line 3"),
        ("import nn", "import nnn", "line 2 of my_head.py. ImportError"),
        ("OUTPUT_MLPS", "HEADS", "table of its own"),
        ('"mine"', '"spe"', "rename 'spe', which is built in"),
        ('"mine"', '"a,b"', "by a word"),
        ("Tanh", "Tan", "line 4 of my_head.py. AttributeError"),
        (", 8)}", ")}", "a torch module, and its output's width"),
        (", 8)}", ", 9)}", r"gives \(3, 8\)"),
        ("(width, 8)", "(5, 8)", "shapes cannot be multiplied"),
    ],
)
def test_a_fault_in_a_plugin_is_named(head, old, new, message):
    head.write_text(HEAD.replace(old, new))
    with pytest.raises(UserError, match=message):
        load_plugin(head)
        OutputMLP("mine", 16, HeadConfig())
    assert OUTPUT_MLPS["spe"] is BUILT_IN["spe"]


def test_two_plugins_cannot_share_a_name(head):
    head.write_bytes(b"\xef\xbb\xbf" + HEAD.replace("\n", "\r\n").encode())
    assert load_plugin(head) == load_plugin(head.resolve()) == ["mine"]
    with pytest.raises(UserError, match=r"other\.py must rename 'mine', which comes from"):
        load_plugin(shutil.copy(head, "other.py"))
    with pytest.raises(UserError, match="no plugin at"):
        load_plugin("absent.py")
