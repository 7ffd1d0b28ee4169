import json
import math
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from fastspeech_spe import UserError, Voice, metrics
from fastspeech_spe.audio import resample, write_audio
from fastspeech_spe.cli import main
from fastspeech_spe.evaluation import evaluate, open_corpus_for
from fastspeech_spe.metrics import DATA_RANGE, Judge, Judges, judges
from fastspeech_spe.prepare import prepare
from fastspeech_spe.scoring import score


def planted_voice(seen):
    """It misses the truth by an amount that shows what it was given."""

    def teacher_forced(store, clip, given):
        return store.clip_mel(clip) + {"durations": 0.1, "prosody": 0.001}[given]

    def free_running(store, clip):
        return np.repeat(store.clip_mel(clip) + 0.01, 2, axis=1)

    info = SimpleNamespace(training_clips=lambda _: set(seen))
    return SimpleNamespace(teacher_forced=teacher_forced, free_running=free_running, info=info)


def ids(store, split):
    return [clip.id for clip in store.split(split)]


class DeafToThe(Judge):
    def __init__(self, **_):
        self.name = "deaf"

    def hear(self, text, audio, sample_rate):
        assert len(audio) > 0
        return metrics.word_errors(text, " ".join(w for w in text.split() if w.lower() != "the"))


def test_each_mode_is_scored_under_its_own_name(tiny_store):
    found = evaluate(planted_voice(ids(tiny_store, "train")), tiny_store)
    assert [row["id"] for row in found.utterances] == ids(tiny_store, "test")
    gains = [found.means[key] for key in ("psnr", "psnr_free", "psnr_prosody")]
    assert gains == pytest.approx(20 * math.log10(DATA_RANGE) + np.array([20, 40, 60]), abs=0.01)
    assert found.band_errors == pytest.approx([0.1] * 80, abs=1e-4)


def test_rwde_is_against_the_training_mels(tiny_store):
    (row, *_) = evaluate(planted_voice(ids(tiny_store, "train")), tiny_store).utterances
    train = np.hstack([tiny_store.clip_mel(clip) for clip in tiny_store.split("train")])
    true = tiny_store.clip_mel(tiny_store.split("test")[0])
    assert row["rwde"] == pytest.approx(metrics.rwde(train, true, true + 0.1).formula)


def test_trained_clips_are_never_passed_off_as_held_out(tiny_store):
    found = evaluate(planted_voice(ids(tiny_store, "train")), tiny_store, "all")
    assert found.trained_on == len(ids(tiny_store, "train"))
    with pytest.raises(UserError, match="none is held out"):
        evaluate(planted_voice(ids(tiny_store, "test")), tiny_store)
    first, *rest = clips = tiny_store.clips[:3]
    store = SimpleNamespace(**vars(tiny_store), split=lambda _: clips, clip_mel=tiny_store.clip_mel)
    found = evaluate(planted_voice({first.id}), store)
    assert (found.left_out, found.trained_on) == ([first.id], 0)
    assert [row["id"] for row in found.utterances] == [clip.id for clip in rest]


def test_a_clip_is_known_by_its_sound_and_not_by_its_id(tiny_run, tiny_store, tmp_path):
    """Training clips come back renamed and changed, and held-out ones take their ids."""
    trained = tiny_store.split("train")[:4]
    others = [clip for clip in tiny_store.clips if clip.split != "train"]
    names = [f"copy{n}" for n in range(4)] + [clip.id for clip in trained]
    for name, clip in zip(names, trained + others, strict=False):
        audio = resample(np.pad(tiny_store.audio(clip.frames) / 3, (4321, 999)), 22050, 16000)
        write_audio(tmp_path / f"{name}.mp3", audio, 16000)
        (tmp_path / f"{name}.txt").write_text(clip.text, encoding="utf-8")
    store = prepare(tmp_path, tmp_path / "prepared")
    assert len(store.clips) == 4 + len(others)
    assert Voice.load(tiny_run).info.training_clips(store) == set(names[:4])


def test_all_of_an_unheard_corpus_is_scored(tiny_store):
    found = evaluate(planted_voice(()), tiny_store)
    assert (found.split, len(found.utterances)) == ("all", len(tiny_store.clips))
    assert "rwde" not in found.means


def test_the_command_agrees_with_score_on_the_mels_that_it_saves(tiny_run, tmp_path, capsys):
    assert main(["evaluate", str(tiny_run), "--json", "--save-mels", str(tmp_path)]) == 0
    found, again = json.loads(capsys.readouterr().out), score(tmp_path / "reference", tmp_path)
    assert found["split"] == "test"
    assert again.count("equal") == len(found["utterances"])
    assert {key: found[key] for key in again.means} == pytest.approx(again.means)


def test_saved_mels_replace_ours_alone(tiny_store, tmp_path):
    voice, (first, *_) = planted_voice(ids(tiny_store, "train")), ids(tiny_store, "train")
    np.save(tmp_path / "mine.npy", [1])
    evaluate(voice, tiny_store, "test", save_mels=tmp_path)
    evaluate(voice, tiny_store, "validation", save_mels=tmp_path)
    assert {path.stem for path in tmp_path.rglob("*.npy")} == {
        "mine",
        *ids(tiny_store, "validation"),
    }
    np.save(tmp_path / f"{first}.npy", [2])
    with pytest.raises(UserError, match="would be overwritten"):
        evaluate(voice, tiny_store, "train", save_mels=tmp_path)
    assert np.load(tmp_path / f"{first}.npy") == [2]


def test_a_sample_of_a_split_goes_by_id(tiny_store):
    voice = planted_voice(ids(tiny_store, "train"))
    few, more = (evaluate(voice, tiny_store, "train", most=n).utterances for n in (2, 4))
    assert (len(few), len(more)) == (2, 4)
    assert all(row in more for row in few)


def test_another_corpus_is_read_with_the_voice_s_lexicon_and_the_given_columns(
    tiny_run, corpus, tmp_path
):
    rows = [line.split("|") for line in (corpus / "metadata.csv").read_text("utf-8").splitlines()]
    (corpus / "metadata.csv").write_text("".join(f"{b}|{a}|{b[::-1]}\n" for a, b in rows), "utf-8")
    (tmp_path / "words.txt").write_text("the ZH OY1\n")
    voice = Voice.load(tiny_run, lexicon=tmp_path / "words.txt")
    store = open_corpus_for(voice, corpus, tmp_path / "work", "text,id,_")
    assert [clip.text for clip in store.clips] == [text for _, text in rows]
    assert store.lexicon == voice.lexicon != {}
    spoken = sum(word == "the" for clip in store.clips for word in clip.words)
    assert (store.tokens == store.inventory.index("ʒ")).sum() >= spoken > 0


def test_a_voice_away_from_its_run_needs_a_corpus(tiny_run, tiny_store, tmp_path, capsys):
    voice = shutil.copy(tiny_run / "voice.safetensors", tmp_path)
    assert main(["evaluate", voice]) == 1
    assert "--corpus" in capsys.readouterr().err
    assert main(["evaluate", voice, "--corpus", str(tiny_store.folder), "--split", "train"]) == 0
    assert "Not held out" in capsys.readouterr().out


def test_word_error_rate_of_a_split(tiny_run, tiny_store):
    words = " ".join(clip.text for clip in tiny_store.clips).lower().split()
    found = evaluate(Voice.load(tiny_run), tiny_store, "all", Judges(DeafToThe()))
    assert found.means["wer"] == pytest.approx(words.count("the") / len(words))


def test_word_error_rate_of_new_sentences(tiny_run, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(judges, "Judge", DeafToThe)
    path = tmp_path / "lines.txt"
    command = ["evaluate", str(tiny_run), "--sentences", str(path), "--json", "--wer"]
    path.write_bytes("\ufeffThe cat sat.\r\n\r\n  It ran.\r\n".encode())
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["wer"] == 1 / 5
    assert main(command[:-1]) == 1
    assert "goes with --wer" in capsys.readouterr().err
    path.write_text("Fine.\n\n...\n")
    assert main(command) == 1
    assert "line 3" in capsys.readouterr().err


def test_naturalness_of_a_split_and_of_sentences(tiny_run, tiny_store, tmp_path, capsys, stopwatch):
    voice, clips = Voice.load(tiny_run), tiny_store.split("test")
    (tmp_path / "lines.txt").write_text("\n".join(clip.text for clip in clips), encoding="utf-8")
    seconds = np.mean([len(voice.synthesize(clip.text).audio) / 22050 for clip in clips])
    for flags in ([], ["--sentences", str(tmp_path / "lines.txt")]):
        assert main(["evaluate", str(tiny_run), "--json", "--naturalness", *flags]) == 0
        found = json.loads(capsys.readouterr().out)
        assert found["enjoyment"] == pytest.approx(seconds)
        if not flags:
            recorded = np.mean([clip.n_frames * 256 / 22050 for clip in clips])
            assert found["recordings"]["enjoyment"] == pytest.approx(recorded)


def test_the_judge_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UserError, match="'wer' extra"):
        Judge()
