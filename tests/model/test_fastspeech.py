import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from fastspeech_spe.config import HeadConfig, load_config
from fastspeech_spe.model import FastSpeech, Rows, Tokens, Variances
from fastspeech_spe.model.attention import SelfAttention
from fastspeech_spe.model.blocks import Conv
from fastspeech_spe.model.output_mlp import OUTPUT_MLPS, OutputMLP
from fastspeech_spe.model.packing import regulate
from fastspeech_spe.store.statistics import Statistics


def build(preset="small", **settings):
    torch.manual_seed(0)
    config = load_config(preset, {"model.width": 16, "model.inner": 24, **settings})
    return FastSpeech(config, 20, Statistics([0.0] * 80, 1.0, [[5.0, 0.2]] * 2, [0.0, 1.0])).eval()


@pytest.mark.parametrize("preset", ["small", "base", "paper"])
@torch.no_grad()
def test_an_utterance_does_not_depend_on_its_batch(preset):
    model, gap = build(preset), 4
    model.output_mlp.out.reset_parameters()  # it starts at zero
    ids = [torch.randint(20, (n,)) for n in (3, 30, 7)]
    durations = [torch.randint(0, 5, (len(i),)) + (torch.arange(len(i)) == 1) for i in ids]
    rows = Rows.pack([len(i) for i in ids], gap, 52)
    frames = Rows.pack([int(d.sum()) for d in durations], gap, 200)
    packed_ids = torch.cat([F.pad(i, (0, gap), value=9) for i in ids])
    gaps = [torch.tensor([size, 0, 0, 0]) for size in frames.sizes[1::2]]
    packed = torch.cat([part for pair in zip(durations, gaps, strict=True) for part in pair])
    tokens = Tokens(packed_ids, torch.ones_like(packed_ids), rows)
    together = model(tokens, Variances(packed, None, None), frames)
    for n, (one, lengths) in enumerate(zip(ids, durations, strict=True)):
        own = Rows.single(int(lengths.sum()), one.device)
        alone = model(Tokens.single(one, torch.tensor(1)), Variances(lengths, None, None), own)
        mel = together.mel.split(frames.sizes)[2 * n]
        torch.testing.assert_close(mel, alone.mel, atol=1e-4, rtol=0)
        found = together.variances.durations.split(rows.sizes)[2 * n]
        torch.testing.assert_close(found, alone.variances.durations)


def test_the_length_regulator_repeats_each_token():
    random = np.random.default_rng(0)
    for _ in range(200):
        durations = random.integers(0, 3, random.integers(1, 12)) * random.integers(1, 4)
        source, offset = regulate(torch.tensor(durations), int(durations.sum()))
        assert source.tolist() == np.repeat(np.arange(len(durations)), durations).tolist()
        assert offset.tolist() == [i for length in durations for i in range(length)]


@pytest.mark.parametrize("speed", [0.25, 1.0, 1.7, 4.0])
def test_every_spoken_token_gets_a_frame_and_the_total_follows_the_speed(speed):
    def durations(frames, ids):
        predicted = Variances(*torch.full((3, len(ids)), frames).log1p())
        tokens = Tokens.single(torch.tensor(ids), torch.tensor(0))
        return build().variance.sample(predicted, tokens, speed, torch.zeros(len(ids), 8)).durations

    assert durations(0.0, [0, 9, 9, 1, 9, 3]).tolist() == [0, 1, 1, 0, 1, 1]
    assert durations(6.4, [9] * 100).sum() == round(640 / speed)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("rows", [(1,), (16,), (17,), (100,), (2, 11)])
@pytest.mark.parametrize("kernel", [1, 3, 7, 9, 31])
def test_conv_and_its_gradients_equal_torchs(kernel, rows, training):
    torch.manual_seed(0)
    conv, x = Conv(5, 7, kernel).train(training), torch.randn(*rows, 5, requires_grad=True)
    torch.nn.init.normal_(conv.bias)
    theirs = F.conv1d(x.mT, conv.weight.mT, conv.bias, padding="same").mT
    upstream = torch.randn(theirs.shape)
    found = [
        (y, torch.autograd.grad(y, [x, *conv.parameters()], upstream)) for y in (conv(x), theirs)
    ]
    outputs, gradients = zip(*found, strict=True)
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=0)


def test_attention_equals_torchs():
    ours, x = SelfAttention(8, 2), torch.randn(9, 8)
    theirs = torch.nn.MultiheadAttention(8, 2)
    theirs.in_proj_weight, theirs.in_proj_bias, theirs.out_proj = *ours.qkv.parameters(), ours.out
    torch.testing.assert_close(ours(x, Rows.single(9, x.device)), theirs(x, x, x)[0])


@pytest.mark.parametrize("lengths", [[5], [9, 1, 9], [9] * 4])
def test_the_fused_kernel_is_given_every_row_and_the_same_utterances(monkeypatch, lengths):
    def by_definition(q, k, v, edges, key_edges, longest, longest_key):
        sizes = edges.diff().tolist()
        assert edges.dtype == torch.int32 and len(edges) == 15
        assert 0 < min(sizes) <= max(sizes) <= longest and sum(sizes) == len(q)
        runs = zip(*(t.transpose(0, 1).split(sizes, 1) for t in (q, k, v)), strict=True)
        return torch.cat([F.scaled_dot_product_attention(*run) for run in runs], 1).transpose(0, 1)

    monkeypatch.setattr("torch.nn.attention.varlen.varlen_attn", by_definition)
    attention, x, rows = SelfAttention(16, 2), torch.randn(64, 16), Rows.pack(lengths, 1, 64)
    fused = attention(x, rows.fused(segments=14, longest=10))
    torch.testing.assert_close(rows.masked(fused), rows.masked(attention(x, rows)))


def test_one_batched_call_attends_as_a_call_for_each_utterance(monkeypatch):
    attention, rows = SelfAttention(16, 2), Rows.pack([9, 1, 20, 4], 2, 64)
    x = torch.randn(64, 16, requires_grad=True)

    def result(rows):
        mixed = rows.masked(attention(x, rows))
        return mixed, torch.autograd.grad(mixed.square().sum(), x)

    expected, calls, attend = result(rows), [], F.scaled_dot_product_attention
    monkeypatch.setattr(F, "scaled_dot_product_attention", lambda *a: calls.append(a) or attend(*a))
    torch.testing.assert_close(result(rows.batched()), expected)
    assert len(calls) == 1


def test_torchs_fused_kernel_accepts_our_call():
    rows = Rows.pack([9, 3], 1, 64).fused(14, 10)
    rows.edges = rows.edges.to("meta")
    attention = SelfAttention(16, 2).to("meta", torch.bfloat16)
    x = torch.empty(64, 16, device="meta", dtype=torch.bfloat16, requires_grad=True)
    attention(x, rows).sum().backward()
    assert x.grad.shape == (64, 16)


@pytest.mark.parametrize(("encoding", "activation"), [("pe", torch.relu), ("spe", torch.sin)])
def test_the_papers_output_mlp_equals_its_formula(encoding, activation):
    mlp, x = OutputMLP(encoding, 6, load_config("paper").head).double(), torch.randn(4, 6).double()
    mlp.out.reset_parameters()
    w1, b1, w2, b2 = mlp.parameters()
    pe = torch.cat(
        [f(2**level * math.pi * x) for level in range(5) for f in (torch.sin, torch.cos)], 1
    )
    torch.testing.assert_close(mlp(x), activation(pe @ w1.T + b1) @ w2.T + b2)


@pytest.mark.parametrize("encoding", OUTPUT_MLPS)
def test_the_encoding_changes_only_the_output_mlp(encoding):
    plain, after_plain = build(encoding="none").state_dict(), torch.rand(1)
    model, after = build(encoding=encoding), torch.rand(1)
    shared = {k: v for k, v in model.state_dict().items() if not k.startswith("output_mlp.")}
    assert shared.keys() == plain.keys() - {"output_mlp.out.weight", "output_mlp.out.bias"}
    assert all(torch.equal(value, plain[name]) for name, value in shared.items())
    assert after == after_plain
    assert not model.output_mlp(torch.randn(5, 16)).any()
    model.output_mlp.out.reset_parameters()
    with torch.autocast("cpu", torch.bfloat16):
        model.output_mlp(torch.randn(5, 16)).sum().backward()
    assert all(weight.grad.isfinite().all() for weight in model.output_mlp.parameters())


def test_pe_and_spe_start_from_the_same_weights():
    torch.testing.assert_close(
        build(encoding="pe").state_dict(), build(encoding="spe").state_dict()
    )


@pytest.mark.parametrize(
    "head", [HeadConfig(), HeadConfig(project=8, octaves=10, linear_path=True)]
)
def test_the_control_is_as_large_as_spe(head):
    spe, mlp = (
        sum(p.numel() for p in OutputMLP(e, 128, head).parameters()) for e in ("spe", "mlp")
    )
    assert mlp == pytest.approx(spe, rel=0.005)


def test_learned_frequencies_are_the_weights_times_their_octave():
    mlp = OutputMLP("spe", 2, HeadConfig(octaves=3, project=0))
    torch.nn.init.constant_(mlp.hidden[1].weight, 0.5)
    assert mlp.learned_frequencies().tolist() == ([0.5] * 4 + [1.0] * 4 + [2.0] * 4) * 2
    assert OutputMLP("none", 2, HeadConfig()).learned_frequencies() is None


@pytest.mark.parametrize("rows", [256, 257, 319])
def test_long_bf16_attention_equals_torchs_and_ignores_its_padding(rows):
    from fastspeech_spe.model.attention import _attend

    torch.manual_seed(rows)
    qkv = (torch.randn(rows, 3, 2, 16) + torch.tensor([0, 0, 3]).view(3, 1, 1)).bfloat16()
    expected = torch.nn.functional.scaled_dot_product_attention(*qkv.float().permute(1, 2, 0, 3))
    torch.testing.assert_close(_attend(qkv).float(), expected.transpose(0, 1), atol=0.05, rtol=0)
