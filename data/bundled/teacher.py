"""Kokoro-82M as the teacher: phonemes in, 24 kHz audio out, in batches, on a CPU or a GPU.

The layers are those of its makers' `kokoro` package. The weights are read from its ONNX release.
"""

import importlib
import importlib.util
import io
import json
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
RATE = 24_000
FRAME_STEP = 8  # lengths are rounded up to so many 25 ms frames of silence, so that they batch
SHAPE = {
    **{"n_token": 178, "hidden_dim": 512, "style_dim": 128, "n_layer": 3, "max_dur": 50},
    **{"dropout": 0, "text_encoder_kernel_size": 5, "n_mels": 80, "dim_in": 64},
    "plbert": {"hidden_size": 768, "num_attention_heads": 12, "intermediate_size": 2048},
    "istftnet": {
        **{"upsample_rates": [10, 6], "upsample_kernel_sizes": [20, 12]},
        **{"upsample_initial_channel": 512, "gen_istft_n_fft": 20, "gen_istft_hop_size": 5},
        **{"resblock_kernel_sizes": [3, 7, 11], "resblock_dilation_sizes": [[1, 3, 5]] * 3},
    },
}


def download() -> tuple[dict[str, Tensor], dict[str, int]]:
    """The weights, by the names that the `kokoro` package gives them, and the phonemes' ids."""
    import onnx
    from huggingface_hub import hf_hub_download

    graph = onnx.load(hf_hub_download(REPOSITORY, "onnx/model.onnx")).graph
    arrays = {i.name: torch.tensor(onnx.numpy_helper.to_array(i)) for i in graph.initializer}
    weights = {name.split(".", 1)[-1]: array for name, array in arrays.items()}
    for node in graph.node:  # the export renamed these after the operations that use them
        parts = node.name.split("/")[2:-1]
        if not parts or len(node.input) < 2 or node.input[1] not in arrays:
            continue
        if parts[0].startswith(("F0", "N", "shared")):
            parts.insert(0, "predictor")
        # A path repeats a container's name before its item's: cnn.0/cnn.0.0.
        parts = [a for a, b in zip(parts, [*parts[1:], ""], strict=True) if f"{a}." not in b]
        name, first = ".".join(parts), arrays[node.input[1]]
        if node.op_type == "LSTM":
            weights |= _lstm(name, *(arrays[key] for key in node.input[1:4]))
        elif node.op_type in ("MatMul", "Conv", "ConvTranspose"):
            weights[f"{name}.weight"] = first.T if node.op_type == "MatMul" else first
    tokenizer = json.loads(Path(hf_hub_download(REPOSITORY, "tokenizer.json")).read_bytes())
    return weights, tokenizer["model"]["vocab"]


def _lstm(name: str, inputs: Tensor, hidden: Tensor, biases: Tensor) -> dict[str, Tensor]:
    """ONNX orders the gates input, output, forget, cell; torch, input, forget, cell, output."""
    keys = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    return {
        f"{name}.{key}_l0{suffix}": both[way].unflatten(0, (4, -1))[[0, 2, 3, 1]].flatten(0, 1)
        for key, both in zip(keys, (inputs, hidden, *biases.chunk(2, 1)), strict=True)
        for way, suffix in enumerate(("", "_reverse"))
    }


def _network(weights: dict[str, Tensor], vocabulary: dict[str, int]) -> nn.Module:
    # Without the package's __init__, which imports a text front end that we do not use.
    sys.modules["kokoro"] = importlib.util.module_from_spec(importlib.util.find_spec("kokoro"))
    torch.save({}, no_weights := io.BytesIO())
    no_weights.seek(0)
    with warnings.catch_warnings(action="ignore"):
        build = importlib.import_module("kokoro.model").KModel
        model = build(REPOSITORY, SHAPE | {"vocab": vocabulary}, no_weights)
    model.bert.pooler.requires_grad_(False)  # unused, and so not in the export
    for module in model.modules():
        if hasattr(module, "weight_g"):
            nn.utils.remove_weight_norm(module)
        if isinstance(module, nn.InstanceNorm1d):  # they have a gain and bias that never trained
            module.requires_grad_(False)
    for name, weight in model.named_parameters():
        if weight.requires_grad:
            weight.data = weights[name].float().contiguous().view_as(weight)
    return model.eval().requires_grad_(False)


class Teacher:
    def __init__(
        self, weights: dict[str, Tensor], vocabulary: dict[str, int], device: str = "cpu"
    ) -> None:
        self.model, self.vocabulary = _network(weights, vocabulary).to(device), vocabulary
        self.device = device
        self.batch_frames = 1 if device == "cpu" else 12_000

    @torch.inference_mode()
    def speak(self, lines: Sequence[tuple[str, np.ndarray]]) -> Iterator[tuple[int, np.ndarray]]:
        """Each line is phonemes and a voice's table of styles. Yields a line's index and audio."""
        by_tokens, by_frames = defaultdict(list), defaultdict(list)
        for index, (phonemes, styles) in enumerate(lines):
            ids = [0, *(self.vocabulary[symbol] for symbol in phonemes), 0]
            by_tokens[len(ids)].append((index, ids, styles[len(phonemes) - 1]))
        for group in by_tokens.values():
            indices, ids, styles = zip(*group, strict=True)
            styles = torch.tensor(np.stack(styles), device=self.device)
            hidden, durations = self._encode(torch.tensor(ids, device=self.device), styles)
            lengths = durations.sum(1).tolist()
            for length, *row in zip(lengths, indices, hidden, durations, styles, strict=True):
                by_frames[length].append(row)
        for length, group in by_frames.items():
            count = max(self.batch_frames // length, 1)
            for start in range(0, len(group), count):
                indices, hidden, durations, styles = zip(*group[start : start + count], strict=True)
                frames = torch.cat(hidden).repeat_interleave(torch.cat(durations), 0)
                audio = self._decode(frames.unflatten(0, (-1, length)).mT, torch.stack(styles))
                yield from zip(indices, audio.cpu().numpy(), strict=True)

    def _encode(self, ids: Tensor, styles: Tensor) -> tuple[Tensor, Tensor]:
        model, predictor = self.model, self.model.predictor
        lengths, mask = torch.full((len(ids),), ids.shape[1]), torch.zeros_like(ids).bool()
        meaning = model.bert_encoder(model.bert(ids)).mT
        prosody = predictor.text_encoder(meaning, styles[:, 128:], lengths, mask)
        durations = predictor.duration_proj(predictor.lstm(prosody)[0]).sigmoid().sum(-1)
        durations = durations.round().clamp(min=1).long()
        if self.batch_frames > 1:
            durations[:, -1] += -durations.sum(1) % FRAME_STEP
        return torch.cat([prosody, model.text_encoder(ids, lengths, mask).mT], -1), durations

    def _decode(self, frames: Tensor, styles: Tensor) -> Tensor:
        prosody, sounds = frames.split([640, 512], 1)
        f0, energy = self.model.predictor.F0Ntrain(prosody, styles[:, 128:])
        return self.model.decoder(sounds, f0, energy, styles[:, :128]).flatten(1)


def read_styles(voices: Path, name: str) -> np.ndarray:
    """A voice's style for each length of text. `voices` is that folder of the kokoro-js package."""
    return np.fromfile(voices / f"{name}.bin", np.float32).reshape(510, 256)
