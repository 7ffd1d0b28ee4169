import numpy as np
import pytest
import scipy.signal
import torch

from fastspeech_spe.audio import log_mel
from fastspeech_spe.audio.pitch import track_pitch
from fastspeech_spe.training.audio_losses import cycle_error
from fastspeech_spe.training.discriminators import Discriminators
from fastspeech_spe.training.optimizer import Optimizer
from fastspeech_spe.training.segments import Mix, Segmenter


def vowel(delay=0):
    """Pulses through two resonances, each of which rings on after its pulse."""
    audio = (np.arange(12288) % 180 == delay).astype(float)
    for hertz in (600, 1800):
        audio = scipy.signal.lfilter(
            [1], [1, -1.96 * np.cos(2 * np.pi * hertz / 22050), 0.9604], audio
        )
    return torch.tensor(0.5 * audio / abs(audio).max()).float()[None]


def test_the_cycle_error_sees_a_cycles_shape_and_not_its_place():
    errors = [
        cycle_error(x, vowel(), torch.ones(1, 48)) for x in (vowel(), vowel(77), vowel().flip(1))
    ]
    assert errors[0] == pytest.approx(0, abs=0.02)  # silent bins count a little
    assert errors[1] < 0.25 and errors[2] > 2 * errors[1]


def test_the_discriminators_learn_a_phase_that_no_spectrum_shows():
    torch.manual_seed(0)
    discriminators, real = Discriminators(4), vowel()[:, :4096]
    optimizer = Optimizer(discriminators, discriminators.hidden())
    for _ in range(15):
        optimizer.backward(discriminators(real, -real)[0], torch.float32)
        optimizer.update(torch.tensor(0.02), torch.float32)
    gaps = [(one(real)[-1] - one(-real)[-1]).mean().item() for one in discriminators]
    assert gaps[:3] == [0, 0, 0] and min(gaps[3:]) > 0.1
    assert discriminators(real, real)[2] == 0 < discriminators(real, -real)[2]


@pytest.mark.parametrize("varied", [0, 1])
def test_a_segments_pitch_is_that_of_its_audio(tiny_store, varied):
    segmenter = Segmenter(tiny_store, tiny_store.split("train"), {}, Mix(0, varied))
    batch = segmenter.draw(20, np.random.default_rng(0))
    found = np.stack([track_pitch(audio.numpy()) for audio in batch.audio])
    both = (found > 0) & (batch.contour.voiced.numpy() > 0)
    assert both.mean() > 0.3
    assert np.median(abs(np.log(found[both]) - batch.contour.log_f0.numpy()[both])) < 0.01


def test_a_segment_reads_its_own_mel_or_the_predicted_one(tiny_store):
    clips = tiny_store.split("train")
    predicted = {clip.id: tiny_store.mel[clip.frames] + 1 for clip in clips}
    batch = Segmenter(tiny_store, clips, predicted, Mix(0.5, 0)).draw(12, np.random.default_rng(0))
    mels = batch.mel(torch.tensor(tiny_store.filter_bank)).numpy()
    real = np.stack([log_mel(audio.numpy()).T for audio in batch.audio])
    assert set(np.median((mels - real)[:, 2:-2], (1, 2)).round(2).tolist()) == {0, 1}
