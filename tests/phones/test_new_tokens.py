"""Tokens that a model has not met: in a validation clip, and in a corpus that it is tuned on."""

import numpy as np
import pytest
import torch
from praatio import textgrid

from fastspeech_spe import UserError, Voice
from fastspeech_spe.config import DataConfig
from fastspeech_spe.prepare import align, prepare
from fastspeech_spe.training.run import train
from fastspeech_spe.training.start import Parent, starting_point


def test_a_character_that_only_validation_has(corpus, tiny_config, tmp_path):
    config = tiny_config.with_settings({"data.tokens": "characters", "data.language": "other"})
    held_out = prepare(corpus, tmp_path / "plain", config.data).split("validation")[0].id
    listed = (corpus / "metadata.csv").read_text("utf-8").replace("'", "")
    (corpus / "metadata.csv").write_text(listed.replace(f"{held_out}|", f"{held_out}|ж'"), "utf-8")
    result = train(corpus, tmp_path / "run", config)
    info = Voice.load(result.voice).info
    assert {"ж", "'"} <= set(info.inventory) - set(info.heard)
    assert np.isfinite(result.history[-1]["psnr"])


def test_a_new_phone_starts_from_its_nearest(corpus, tiny_run, tiny_config, tmp_path):
    store, parent = prepare(corpus, tmp_path / "store", DataConfig()), Parent.read(tiny_run)
    renamed = {"ɹ": "ʁ", "ˈi": "ˈyː", "t": "tʲ"}
    store.inventory = [renamed.get(token, token) for token in store.inventory]
    info, model, _ = starting_point(store, tiny_config, parent)
    for old, new in renamed.items():
        expected = parent.voice.model.embedding.weight[parent.voice.info.ids[old]]
        assert torch.equal(model.embedding.weight[info.ids[new]], expected)


def test_an_english_voice_is_tuned_to_another_language(corpus, tiny_run, tiny_config, tmp_path):
    """The recordings are English, read by Spanish rules: this follows the tokens, not the sound."""
    pytest.importorskip("espeakng_loader")
    config = tiny_config.with_settings({"data.language": "es"})
    store = prepare(corpus, tmp_path / "store", config.data)
    align(store.folder, tmp_path / "grids", config.data)
    grid = textgrid.openTextgrid(str(tmp_path / "grids/a1.TextGrid"), False)
    assert [word.label for word in grid.getTier("words")] == store.clips[0].words
    assert {"ˈa", "e"} <= {phone.label for phone in grid.getTier("phones")} <= set(store.inventory)
    again = prepare(corpus, tmp_path / "again", config.data, durations=tmp_path / "grids")
    assert again.fingerprint == store.fingerprint

    voice = Voice.load(train(store, tmp_path / "run", config, init=tiny_run).voice)
    speech = voice.synthesize("El Sr. Núñez llegó con 25 €.")
    assert [w.text for w in speech.words] == ["el", "señor", "núñez", "llegó", "con", "25", "euros"]
    assert all(word.end > word.start for word in speech.words)


def test_a_clip_with_digits_is_named_and_no_digit_is_a_token(
    corpus, tiny_run, tiny_config, tmp_path
):
    listed = (corpus / "metadata.csv").read_text("utf-8")
    (corpus / "metadata.csv").write_text(listed.replace("a2|", "a2|12 "), "utf-8")
    config = tiny_config.with_settings({"data.language": "other"})
    store = prepare(corpus, tmp_path / "store", config.data)
    (skipped,) = store.report["skipped"]
    assert skipped["id"] == "a2" and "'12' has digits" in skipped["reason"]
    assert not set("12") & set(store.inventory)
    with pytest.raises(UserError, match=r"--set data\.language="):
        train(store, tmp_path / "run", config, init=tiny_run)
