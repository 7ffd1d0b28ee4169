import os
import shutil
from pathlib import Path

import pytest

from fastspeech_spe.config import DataConfig, load_config
from fastspeech_spe.files import bundled

SHARED = Path(__file__).parents[2] / "shared"
TINY = """
preset: small
model: {width: 16, inner: 32, encoder_blocks: 1, decoder_blocks: 1, predictor_width: 16}
train: {steps: 4, batch_frames: 1024, validations: 2, warmup: 2, device: cpu}
"""
# Fixtures that take seconds to build. The tests that use one all go to the same xdist worker.
COSTLY = ("exported", "finished", "two_speakers", "unbroken", "browser")


def pytest_configure(config):
    """Processes that fill one numba cache with librosa's kernels can crash (numba issue 10128)."""
    if worker := os.environ.get("PYTEST_XDIST_WORKER"):
        os.environ["NUMBA_CACHE_DIR"] = str(config.rootpath / ".pytest_cache" / f"numba-{worker}")


def pytest_itemcollected(item):
    if name := next((name for name in COSTLY if name in item.fixturenames), None):
        item.add_marker(pytest.mark.xdist_group(name))


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and reference data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared")
    return SHARED


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory):
    """The first clips of the sample corpus."""
    folder, sample = tmp_path_factory.mktemp("tiny_corpus"), bundled("data/sample")
    lines = (sample / "metadata.csv").read_text(encoding="utf-8").splitlines(keepends=True)[:14]
    (folder / "metadata.csv").write_text("".join(lines), encoding="utf-8")
    (folder / "wavs").mkdir()
    for line in lines:
        shutil.copy(sample / "wavs" / f"{line.split('|')[0]}.ogg", folder / "wavs")
    return folder


@pytest.fixture(scope="session")
def tiny_store(tiny_corpus, tmp_path_factory):
    from fastspeech_spe.prepare import open_corpus

    return open_corpus(tiny_corpus, tmp_path_factory.mktemp("tiny_store"), DataConfig())


@pytest.fixture(scope="session")
def tiny_yaml(tmp_path_factory):
    path = tmp_path_factory.mktemp("tiny_yaml") / "tiny.yaml"
    path.write_text(TINY)
    return path


@pytest.fixture(scope="session")
def tiny_config(tiny_yaml):
    return load_config(tiny_yaml)


@pytest.fixture(scope="session")
def tiny_run(tiny_store, tiny_config, tmp_path_factory):
    """A run folder with a barely trained voice."""
    from fastspeech_spe.training.run import train

    return train(tiny_store, tmp_path_factory.mktemp("tiny_run"), tiny_config).voice.parent


@pytest.fixture
def stopwatch(monkeypatch):
    """Stands in for the judges of naturalness: a clip's every rating is its length in seconds."""

    class Stopwatch:
        name = "a stopwatch"

        def __init__(self, *_):
            pass

        def rate(self, audio, sample_rate):
            return dict.fromkeys(("enjoyment", "quality", "distill_mos"), len(audio) / sample_rate)

    monkeypatch.setattr("fastspeech_spe.metrics.naturalness.Naturalness", Stopwatch)


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """The bundled voice as ONNX."""
    from fastspeech_spe.cli import main

    path = tmp_path_factory.mktemp("export") / "voice.onnx"
    assert main(["export", "--out", str(path)]) == 0
    return path


@pytest.fixture
def corpus(tiny_corpus, tmp_path):
    """Six clips of the sample corpus, free to change."""
    folder = tmp_path / "corpus"
    (folder / "wavs").mkdir(parents=True)
    lines = (tiny_corpus / "metadata.csv").read_text(encoding="utf-8").splitlines()[:6]
    for number, line in enumerate(lines, 1):
        name, *_, text = line.split("|")
        shutil.copy(tiny_corpus / "wavs" / f"{name}.ogg", folder / "wavs" / f"a{number}.ogg")
        with (folder / "metadata.csv").open("a", encoding="utf-8") as file:
            file.write(f"a{number}|{text}\n")
    return folder
