"""What a fresh voice has learned after a few seconds."""

import numpy as np
import pytest
import scipy.signal
import soundfile

from fastspeech_spe import Voice
from fastspeech_spe.audio import read_audio
from fastspeech_spe.audio.pitch import track_pitch
from fastspeech_spe.cli import main
from fastspeech_spe.config import load_config
from fastspeech_spe.evaluation import evaluate
from fastspeech_spe.files import bundled
from fastspeech_spe.metrics import psnr, time_warp
from fastspeech_spe.training.run import run_store, train

SMALL = {"width": 48, "inner": 96, "encoder_blocks": 1, "decoder_blocks": 2, "predictor_width": 32}
BRIEF = {"steps": 150, "batch_frames": 1024, "rate": 0.01, "warmup": 10, "validations": 1}
DEEPER = 2 / 3


@pytest.fixture(scope="module")
def two_speakers(tmp_path_factory):
    """The sample corpus's first clips. Every other one is slowed down, as a deeper voice."""
    folder, sample, rows = tmp_path_factory.mktemp("two"), bundled("data/sample"), []
    for number, line in enumerate((sample / "metadata.csv").read_text().splitlines()[:60]):
        name, *_, text = line.split("|")
        audio = read_audio(sample / f"wavs/{name}.ogg")
        speaker, audio = (
            ("low", scipy.signal.resample_poly(audio, 3, 2)) if number % 2 else ("high", audio)
        )
        soundfile.write(folder / f"{name}.wav", 0.8 * audio, 22050)
        rows.append(f"{name}.wav|{text}|{speaker}\n")
    (folder / "metadata.csv").write_text("file_name|text|speaker\n" + "".join(rows))
    return folder


@pytest.fixture(scope="module", params=["phones", "characters"])
def run(request, two_speakers, tmp_path_factory):
    settings = {"model": SMALL, "train": BRIEF, "vocoder.adapt": 0, "data.tokens": request.param}
    return train(two_speakers, tmp_path_factory.mktemp("run"), load_config("small", settings)).voice


def test_unheard_sentences_are_nearer_their_recordings_than_any_steady_sound(run):
    store = run_store(run)
    mels = [store.clip_mel(clip) for clip in store.split("test")]
    steady = np.mean([psnr(mel, mel * 0 + mel.mean(1, keepdims=True)) for mel in mels])
    assert evaluate(Voice.load(run), store).means["psnr"] > steady + 2


def test_a_sentence_sounds_more_like_its_own_recording_than_another_sentence_does(run):
    store, voice = run_store(run), Voice.load(run)
    clips = store.split("test") + store.split("validation")
    leads = []
    for clip, other in zip(clips, clips[1:] + clips[:1], strict=True):
        true, speaker = store.clip_mel(clip), store.speakers[clip.speaker]
        own, wrong = (voice.synthesize(c.text, speaker=speaker).mel for c in (clip, other))
        leads.append(psnr(true, time_warp(true, own)) - psnr(true, time_warp(true, wrong)))
    assert np.mean(leads) > 0.3


def test_each_speaker_has_their_own_pitch_and_pace(run):
    voice, text = Voice.load(run), "The prisoners were removed to another part of the building."
    low, high = (voice.synthesize(text, speaker=name) for name in ("low", "high"))
    hertz = [np.median(f0[f0 > 0]) for f0 in (track_pitch(s.audio) for s in (low, high))]
    assert hertz[0] / hertz[1] == pytest.approx(DEEPER, rel=0.15)
    assert high.words[-1].end / low.words[-1].end == pytest.approx(DEEPER, rel=0.28)


def test_a_voice_of_several_speakers_is_scored_on_a_strangers_corpus(run, tiny_corpus, capsys):
    assert main(["evaluate", str(run), "--corpus", str(tiny_corpus), "--split", "all"]) == 0
    assert "PSNR" in capsys.readouterr().out
