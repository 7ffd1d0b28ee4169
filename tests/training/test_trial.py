"""The fast path's trial, and the choice of a device. A CPU stands in for the card."""

import pytest
import torch
import torch.nn.functional as F

from fastspeech_spe import UserError, devices
from fastspeech_spe.config import load_config
from fastspeech_spe.training import loop
from fastspeech_spe.training.acoustic import AcousticTask
from fastspeech_spe.training.hardware import Hardware
from fastspeech_spe.training.length import Length
from fastspeech_spe.training.run import train
from fastspeech_spe.training.start import starting_point
from fastspeech_spe.training.trial import choose_path

WANTED = Hardware(torch.device("cpu"), torch.bfloat16, fused=True, compiled=True)
compile_with = torch.compile


def varlen_attn(q, k, v, edges, *_):
    runs = zip(*(t.transpose(0, 1).split(edges.diff().tolist(), 1) for t in (q, k, v)), strict=True)
    return torch.cat([F.scaled_dot_product_attention(*run) for run in runs], 1).transpose(0, 1)


def raises(*_):
    raise RuntimeError("no kernel image is available\nand many more lines")


def ignores_the_edges(q, k, v, edges, *_):
    return varlen_attn(q, k, v, edges[[0, -1]])


def forgets_a_gradient(q, k, v, *rest):
    return varlen_attn(q, k, v.detach(), *rest)


def miscompiles(function, **_):
    return lambda *arguments: 1.1 * function(*arguments)


@pytest.fixture
def card(monkeypatch):
    """Set its attention kernel and its compiler."""

    def plant(attention=varlen_attn, compiler=lambda function, **_: function):
        monkeypatch.setattr("torch.nn.attention.varlen.varlen_attn", attention)
        monkeypatch.setattr(torch, "compile", compiler)

    return plant


@pytest.fixture
def task(tiny_store, tiny_config):
    config = tiny_config.with_settings({"model.decoder_attention": True})
    return AcousticTask(tiny_store, starting_point(tiny_store, config))


def test_a_sound_path_is_taken_whole(task, card, capsys):
    card(torch.compiler.disable(varlen_attn), lambda f, **_: compile_with(f, backend="eager"))
    choose_path(task, WANTED)
    assert task.hardware == WANTED
    assert "without" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("planted", "fused", "compiled", "said"),
    [
        ({"attention": raises}, False, True, "RuntimeError: no kernel image is available)"),
        ({"attention": ignores_the_edges}, False, True, "is off by"),
        ({"attention": forgets_a_gradient}, False, True, "is off by"),
        ({"compiler": lambda *_, **__: raises}, True, False, "RuntimeError"),
        ({"compiler": miscompiles}, True, False, "is off by"),
    ],
)
def test_what_fails_is_left_out_in_one_line(task, card, capsys, planted, fused, compiled, said):
    card(**planted)
    choose_path(task, WANTED)
    assert task.hardware == Hardware(WANTED.device, torch.bfloat16, fused, compiled)
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "Compiling" not in line]
    assert said in line and ("compiling" if fused else "fused attention") in line
    assert all(loss.isfinite() for loss in task.step(task.batch(0)[0], 0, 0).values())


def test_a_precision_that_gives_wrong_numbers_is_left_out(task, card, monkeypatch):
    linear = F.linear
    card()
    monkeypatch.setattr(
        F, "linear", lambda *a: linear(*a) * (0.5 if torch.is_autocast_enabled("cpu") else 1)
    )
    choose_path(task, WANTED)
    assert task.hardware == Hardware(WANTED.device, compiled=True)


def test_the_trial_leaves_the_result_and_the_clock_alone(
    tiny_store, tiny_config, tiny_run, tmp_path, card, monkeypatch, capsys
):
    waited, clock = [0], loop.time.monotonic
    monkeypatch.setattr(loop.time, "monotonic", lambda: clock() + waited[0])

    def lacks_python_h(*_, **__):
        waited[0] += 1000
        raise OSError("fatal error: Python.h: No such file or directory")

    card(compiler=lacks_python_h)
    result = train(tiny_store, tmp_path, tiny_config.with_settings({"train.compile": "always"}))
    assert "without compiling" in capsys.readouterr().err and result.seconds < 1000
    assert result.voice.read_bytes() == (tiny_run / "voice.safetensors").read_bytes()


def test_the_ninth_arm_is_compiled_as_the_first(tiny_store, tiny_config, card):
    graphs, counts = [], []
    card(compiler=lambda f, **k: compile_with(f, backend=lambda g, _: graphs.append(g) or g, **k))
    for octaves in range(1, 10):
        config = tiny_config.with_settings({"head.octaves": octaves})
        task = AcousticTask(tiny_store, starting_point(tiny_store, config))
        task.blocks = [task.model.output_mlp]
        choose_path(task, Hardware(WANTED.device, compiled=True))
        counts.append(len(graphs))
    assert counts == list(range(1, 10))


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Some card")
    monkeypatch.setattr(torch.backends.cuda, "is_flash_attention_available", lambda: True)
    devices._fault.cache_clear()
    yield
    devices._fault.cache_clear()


@pytest.mark.parametrize(
    ("capability", "dtype"), [(6, torch.float32), (7, torch.float16), (9, torch.bfloat16)]
)
def test_the_path_follows_the_card(gpu, monkeypatch, capability, dtype):
    monkeypatch.setattr(torch, "ones", lambda *_, **__: torch.zeros(1))
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (capability, 0))
    config, modern = load_config("base").train, capability >= 8
    expected = Hardware(torch.device("cuda:0"), dtype, modern, modern, True)
    assert Hardware.choose(config, Length(80_000)) == expected
    assert not Hardware.choose(config, Length(500)).compiled


def test_a_card_that_this_torch_cannot_run_on_is_not_chosen(gpu, monkeypatch):
    monkeypatch.setattr(torch, "ones", lambda *_, **__: raises())
    device, why = devices.choose_device()
    assert device.type == "cpu" and "no kernel image" in why and "pytorch.org" in why
    with pytest.raises(UserError, match="no kernel image"):
        devices.choose_device("cuda")


def test_a_card_that_this_torch_cannot_see_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert "cannot use this machine's NVIDIA card" in devices.choose_device()[1]
