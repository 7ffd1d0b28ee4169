"""The FastSpeech models of coqui-tts and transformers, at the paper's size, for timing.

They need `pip install transformers "coqui-tts[codec]" torchaudio`.
"""

import time
from collections.abc import Iterator

import numpy as np
import torch
from made_up import INVENTORY
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from fastspeech_spe.config import load_config
from fastspeech_spe.training.hardware import Hardware

PAPER = load_config("paper").model


def coqui():
    from TTS.tts.configs.fast_speech_config import FastSpeechConfig
    from TTS.tts.configs.forward_tts_config import ForwardTTSArgs
    from TTS.tts.models.forward_tts import ForwardTTS

    stack = {"hidden_channels_ffn": PAPER.inner, "num_heads": PAPER.heads, "dropout_p": 0.1}
    args = ForwardTTSArgs(
        num_chars=len(INVENTORY),
        hidden_channels=PAPER.width,
        use_aligner=False,
        use_pitch=False,
        encoder_params=stack | {"num_layers": PAPER.encoder_blocks},
        decoder_params=stack | {"num_layers": PAPER.decoder_blocks},
    )
    model = ForwardTTS(FastSpeechConfig(model_args=args))

    def loss(tokens, durations, mel, token_counts, frame_counts):
        out = model(tokens, token_counts, frame_counts, dr=durations)
        mel_loss = ((out["model_outputs"] - mel) * out["y_mask"].mT).square().mean()
        return mel_loss + (out["durations_log"] - durations.log1p()).square().mean()

    return model, loss


def conformer():
    """Without its extra modules, and with the least post-net and predictors that it allows."""
    from transformers import FastSpeech2ConformerConfig, FastSpeech2ConformerModel

    sizes = {f"{part}_linear_units": PAPER.inner for part in ("encoder", "decoder")}
    sizes |= {f"{part}_predictor_layers": 1 for part in ("pitch", "energy")}
    config = FastSpeech2ConformerConfig(
        hidden_size=PAPER.width,
        use_macaron_style_in_conformer=False,
        use_cnn_in_conformer=False,
        speech_decoder_postnet_layers=1,
        **sizes,
    )
    model = FastSpeech2ConformerModel(config)
    for layer in (*model.encoder.conformer_layers, *model.decoder.conformer_layers):
        layer.conv_module = None  # it reads this even when that module is off

    def loss(tokens, durations, mel, token_counts, frame_counts):
        def real(counts):
            return torch.arange(int(counts.max()), device=mel.device) < counts[:, None]

        flat, mel = tokens[..., None].float(), mel.masked_fill(~real(frame_counts)[..., None], -100)
        return model(tokens, real(token_counts).long(), mel, durations, flat, flat).loss

    return model, loss


def peer_step(build, corpus, hardware, batch, by_length):
    model, loss = build()
    for block in model.modules():  # neither has a setting for the paper's kernels, 9 then 1
        if getattr(getattr(block, "conv1", None), "out_channels", 0) == PAPER.inner:
            block.conv1 = nn.Conv1d(PAPER.width, PAPER.inner, PAPER.kernel, padding="same")
            block.conv2 = nn.Conv1d(PAPER.inner, PAPER.width, 1)
    model.to(hardware.device).train()
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, (0.9, 0.98))
    random, clips = np.random.default_rng(0), corpus.split("train")
    order = np.argsort([c.n_frames for c in clips]) if by_length else random.permutation(len(clips))

    def step(number):
        start = int((0.5 + number * 0.618) % 1 * (len(clips) - batch))  # evenly over the lengths
        chosen = [clips[i] for i in order[start : start + batch]]
        columns = [
            [torch.tensor(corpus.tokens[c.tokens]) for c in chosen],
            [torch.tensor(corpus.durations[c.tokens]) for c in chosen],
            [torch.tensor(corpus.mel[c.frames]).float() for c in chosen],
        ]
        counts = torch.tensor([(c.n_tokens, c.n_frames) for c in chosen]).T
        inputs = [*(pad_sequence(column, batch_first=True) for column in columns), *counts]
        with hardware.autocast():
            value = loss(*(tensor.to(hardware.device) for tensor in inputs))
        value.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return int(counts[1].sum())

    return step


def frames_per_second(step, steps, hardware):
    """On a GPU the same batches come twice, as its kernels are chosen anew for each new shape."""
    for number in range(steps if hardware.device.type == "cuda" else 2):
        step(number)
    hardware.synchronize()
    began = time.perf_counter()
    frames = sum(map(step, range(steps)))
    hardware.synchronize()
    return frames / (time.perf_counter() - began)


def peer_speeds(store, hardware, batch, steps) -> Iterator[tuple[str, float | str]]:
    """As they ship, in fp32, and in our precision. One that does not import gives the reason."""
    for build in (coqui, conformer):
        try:
            for dtype in dict.fromkeys((torch.float32, hardware.dtype)):
                for order in ("sorted by length", "shuffled"):
                    theirs = Hardware(hardware.device, dtype)
                    step = peer_step(build, store, theirs, batch, order != "shuffled")
                    name = f"{build.__name__}, {str(dtype).removeprefix('torch.')}, {order}"
                    yield name, frames_per_second(step, steps, theirs)
        except ImportError as error:
            yield build.__name__, f"skipped: {error}"
