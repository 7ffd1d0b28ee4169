"""Training speed at the paper's size, beside the FastSpeech models of coqui-tts and transformers.

    python benchmarks/train.py LJSpeech-transcripts.tsv [--device cuda --batch 32 --steps 200]

The list has the columns id, frames and text. Only its lengths are used; the features are random.
Real frames are counted, not padding, through the whole step: batch, forward, backward, optimizer.
The peers need `pip install transformers "coqui-tts[codec]" torchaudio`; a missing one is skipped.
"""

import argparse
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from fastspeech_spe.config import MEL, load_config
from fastspeech_spe.store import Clip
from fastspeech_spe.tokens import PAUSES
from fastspeech_spe.training.hardware import Hardware

INVENTORY = [*PAUSES, *"abcdefghijklmnopqrstuvwxyz"]
PAPER = load_config("paper").model


def random_corpus(listing: Path) -> SimpleNamespace:
    """What training reads of a Store, with the list's lengths and a token for each character."""
    rows = [line.split("\t") for line in listing.read_text(encoding="utf-8").splitlines()[1:]]
    clips, durations, frame, token = [], [], 0, 0
    for name, frames, text in rows:
        spans = slice(frame, frame + int(frames)), slice(token, token + len(text))
        clips.append(Clip(name, text, 0, "train", *spans))
        durations.append(np.diff(np.linspace(0, int(frames), len(text) + 1).astype(int)))
        frame, token = spans[0].stop, spans[1].stop
    random = np.random.default_rng(0)
    return SimpleNamespace(
        split=lambda name: clips,
        mel=np.resize(random.normal(-5, 2, (9973, MEL.bands)).astype("f2"), (frame, MEL.bands)),
        pitch=random.uniform(150, 250, frame).astype("f4"),
        energy=random.normal(-30, 10, frame).astype("f4"),
        tokens=random.integers(len(INVENTORY), size=token),
        durations=np.concatenate(durations),
        inventory=INVENTORY,
        speakers=["speaker"],
        token_kind="characters",
        language="english",
        lexicon={},
    )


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


def our_step(corpus, config):
    stepper = acoustic_stepper(corpus, config)
    return lambda number: stepper(number, 0)[1]


def frames_per_second(step, steps, device):
    warm = 5 if device.type == "cuda" else 3  # building kernels, and recording the CUDA graphs
    for number in range(warm):
        step(number)
    torch.get_device_module(device).synchronize()
    began = time.perf_counter()
    frames = sum(step(number) for number in range(warm, warm + steps))
    torch.get_device_module(device).synchronize()
    return frames / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lengths", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--batch", type=int, default=8, help="utterances a step")
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    corpus = random_corpus(args.lengths)
    rows = args.batch * len(corpus.mel) // len(corpus.split("train"))
    paper = load_config("paper", {"train.device": args.device, "train.batch_frames": rows})
    small = load_config("small", {"train.device": args.device})
    ours = Hardware.choose(paper.train)

    def report(name, step, steps=args.steps):
        speed = frames_per_second(step, steps, ours.device)
        print(f"{name:64}{speed:12,.0f} frames a second", flush=True)

    for name, config, steps in (("paper", paper, 2), ("small", small, 15)):
        for encoding in ("none", "spe"):
            step = our_step(corpus, config.with_settings({"encoding": encoding}))
            report(f"ours, {name}, {encoding}, {ours.dtype}", step, steps * args.steps)
    for build in () if args.no_peers else (coqui, conformer):
        for dtype in dict.fromkeys((torch.float32, ours.dtype)):
            for by_length in (False, True):
                try:
                    step = peer_step(
                        build, corpus, Hardware(ours.device, dtype), args.batch, by_length
                    )
                except ImportError as error:
                    print(f"{build.__name__} is skipped: {error}")
                    break
                order = "sorted by length" if by_length else "shuffled"
                report(f"{build.__name__}, {dtype}, batches {order}", step)


if __name__ == "__main__":
    main()
