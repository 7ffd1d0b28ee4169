"""The Python that release 0.1.0's docs show still runs."""

import numpy as np
import pytest
import torch

pytestmark = pytest.mark.usefixtures("released")


def test_speaking():
    from fastspeech_spe import UserError, Voice

    voice = Voice.load("finished", vocoder="griffin-lim", lexicon=None, device="cpu")
    speech = voice.synthesize("Hello there.", speed=1.1, pitch=-2, energy=0, speaker=None, seed=0)
    assert speech.audio.dtype == np.float32 and speech.sample_rate == 22050
    assert speech.mel.shape == (80, len(speech.audio) // 256)
    assert speech.words[0].text == "hello" and speech.words[0].start < speech.words[0].end
    speech.save("hello.wav")
    assert [len(piece.words) for piece in voice.stream(["One. ", "Two more."])] == [1, 2]
    with pytest.raises(UserError):
        voice.synthesize("Hello.", speed=0)


def test_text():
    from fastspeech_spe.text import FrontEnd, normalize

    assert normalize("2 cats") == "two cats"
    assert FrontEnd().words("cat")[0].tokens == ("K", "AE1", "T")
    assert len(list(FrontEnd().pieces("One. Two."))) == 2


def test_preparing_training_and_scoring():
    from fastspeech_spe import Voice, metrics
    from fastspeech_spe.config import load_config
    from fastspeech_spe.evaluation import evaluate
    from fastspeech_spe.prepare import prepare
    from fastspeech_spe.scoring import score
    from fastspeech_spe.training.run import run_store, train

    assert len(prepare("recordings", "again").clips) == 6
    result = train("again", "run", load_config("tiny.yaml", {"encoding": "pe", "train.steps": 2}))
    assert result.voice.is_file() and result.frames_per_second > 0
    found = evaluate(Voice.load("run"), run_store("run"), "validation").means["psnr"]
    assert found == pytest.approx(result.history[-1]["psnr"], abs=1e-3)
    assert score("recordings/wavs", "recordings/wavs").means["ssim"] == pytest.approx(1)
    true = np.random.default_rng(0).normal(-5, 1, (80, 64))
    assert metrics.psnr(true, metrics.time_warp(true, true + 0.1351)) == pytest.approx(40, abs=0.01)
    assert np.allclose(metrics.wdpr(true, true, levels=4), 0)
    assert metrics.rwde([true + 1], true, true).appendix == pytest.approx(1)
    assert callable(metrics.Judge.hear)


def test_comparing():
    from fastspeech_spe.config import load_config
    from fastspeech_spe.study.comparison import compare
    from fastspeech_spe.study.statistics import paired_difference, verdict

    arms = {"none": {}, "spe10": {"encoding": "spe", "head.octaves": 10}}
    config = load_config("tiny.yaml", {"train.steps": 1, "train.validations": 1})
    assert compare("prepared", "study", config, arms, seeds=1)["arms"].keys() == arms.keys()
    found = paired_difference(np.array([5.0, 5.1, 4.9]), np.array([1.0, 1.0, 1.0]))
    assert found.low < found.mean == pytest.approx(4) and found.high > 4
    assert verdict(found.mean, found.p) == "better"


def test_encodings_and_serving():
    from fastspeech_spe import Voice
    from fastspeech_spe.encodings import PE, SPE
    from fastspeech_spe.server import Catalog, create_app, serve

    assert PE(3, 4)(torch.zeros(2, 3)).shape == (2, 24)
    assert issubclass(SPE, torch.nn.Module) and callable(serve)
    assert callable(create_app(Catalog({"mine": Voice.load("finished")})))
