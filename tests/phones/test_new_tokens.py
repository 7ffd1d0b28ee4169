"""Tokens that a model has not met: in a validation clip, and in a corpus that it is tuned on."""

import numpy as np
import torch

from fastspeech_spe import Voice
from fastspeech_spe.config import DataConfig
from fastspeech_spe.prepare import prepare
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
        expected = parent.model.embedding.weight[parent.info.ids[old]]
        assert torch.equal(model.embedding.weight[info.ids[new]], expected)
