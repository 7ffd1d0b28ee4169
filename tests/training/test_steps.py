from collections import Counter
from copy import deepcopy
from itertools import islice

import numpy as np
import pytest
import torch

from fastspeech_spe.config import load_config
from fastspeech_spe.training.acoustic import AcousticTask
from fastspeech_spe.training.hardware import Hardware
from fastspeech_spe.training.optimizer import Optimizer, orthogonalize, rate_at
from fastspeech_spe.training.start import starting_point
from fastspeech_spe.voice.torch_engine import TorchEngine

CPU = torch.device("cpu")


@pytest.fixture
def new_task(tiny_store, tiny_config):
    def make(**settings):
        config = tiny_config.with_settings(settings)
        return AcousticTask(tiny_store, starting_point(tiny_store, config))

    return make


def take_step(task, number):
    return sum(task.step(task.batch(number)[0], number, 0).values()).item()


def weights(task):
    return torch.cat([weight.detach().flatten() for weight in task.module.parameters()])


def test_batches_are_full_and_visit_every_clip_alike(tiny_store, new_task):
    packs = list(islice(new_task(train={"batch_frames": 2000}).batcher.plan(), 300))
    visits = Counter(clip.id for pack in packs for clip in pack)
    assert visits.keys() == {clip.id for clip in tiny_store.split("train")}
    assert max(visits.values()) - min(visits.values()) <= len(visits)
    assert np.mean([sum(clip.n_frames for clip in pack) for pack in packs]) > 0.85 * 2000


def test_the_packed_loss_is_the_mean_over_single_utterances(tiny_store, new_task, tmp_path):
    task = new_task()
    torch.nn.init.normal_(task.model.output_mlp.linear_path.weight)  # at zero, all mels are alike
    task.save(tmp_path / "voice.safetensors")
    engine, (batch, frames) = TorchEngine(tmp_path / "voice.safetensors"), task.batch(0)
    errors = [
        engine.teacher_forced(tiny_store, clip, "prosody") - tiny_store.clip_mel(clip)
        for clip in next(task.batcher.plan())
    ]
    errors = np.concatenate(errors, axis=1)
    assert frames == errors.shape[1]
    task.model.eval()
    expected = np.abs(errors).mean() / task.model.mel_std
    assert task.losses(batch)["mel"].item() == pytest.approx(expected, rel=1e-5)


def test_a_corpus_on_the_device_gives_the_same_batch(new_task, monkeypatch):
    on_host = new_task()
    monkeypatch.setattr(Hardware, "has_room", lambda *_: True)
    on_device = new_task()
    assert on_device.batcher.device_mel is not None
    assert torch.equal(on_host.batch(3)[0].mel, on_device.batch(3)[0].mel)


@pytest.mark.parametrize("batch_frames", [64, 1500, 10**6])
def test_fused_batches_have_one_shape_and_no_empty_segment(tiny_store, new_task, batch_frames):
    batcher, shapes = new_task(train={"batch_frames": batch_frames}).batcher, set()
    for clips in [*islice(batcher.plan(), 30), tiny_store.split("train")[:1]]:
        batch = batcher.pack(clips, (1, 1), Hardware(CPU, fused=True))
        for rows in (batch.tokens.rows, batch.frames):
            sizes = rows.edges.diff()
            assert 0 < sizes.min() <= sizes.max() <= rows.longest
            assert sizes.sum() == len(rows.position)
            shapes.add((len(sizes), len(rows.position), rows.longest))
        assert batch.frames.edges.diff()[: 2 * len(clips) : 2].tolist() == [
            c.n_frames for c in clips
        ]
    assert len(shapes) == 2


def test_the_gpus_step_never_waits_for_it(new_task):
    """On the meta device, where reading a value back is an error."""
    task, meta = new_task(model={"decoder_attention": True}), torch.device("meta")
    task.model.to(meta)
    batch = task.batcher.pack(next(task.batcher.plan()), (1, 1), Hardware(meta, fused=True))
    graphs = []
    losses = torch.compile(task.losses, backend=lambda g, _: graphs.append(g) or g, fullgraph=True)
    sum(losses(batch).values()).backward()
    assert len(graphs) == 1


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16, torch.float16])
def test_each_precision_learns(new_task, precision):
    task = new_task(train={"rate": 0.02})
    task.use(Hardware(CPU, precision))
    losses = [take_step(task, 0) for _ in range(8)]
    assert losses[-1] < 0.85 * losses[0]


def test_a_batch_of_nan_leaves_no_trace(new_task):
    clean, hurt = new_task(), new_task()
    for task in (clean, hurt):
        take_step(task, 0)
    batch = hurt.batch(1)[0]
    batch.variances.pitch.fill_(torch.nan)
    hurt.step(batch, 1, 0)
    assert hurt.optimizers[0].skipped_in_a_row == 1
    for task in (clean, hurt):
        take_step(task, 2)
    assert torch.equal(weights(clean), weights(hurt))
    assert hurt.optimizers[0].skipped_in_a_row == 0


def test_the_optimizer_equals_torchs_muon_and_adamw():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(torch.nn.Linear(8, 24), torch.nn.Tanh(), torch.nn.Linear(24, 8))
    theirs, start, x = deepcopy(ours), deepcopy(ours), torch.randn(64, 8)
    optimizer = Optimizer(ours, [ours[0].weight, ours[2].weight], weight_decay=0.1)
    references = [
        torch.optim.Muon(
            [theirs[0].weight, theirs[2].weight], 0.01, 0.1, 0.9, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW([theirs[0].bias, theirs[2].bias], 0.01, (0.9, 0.98), 1e-9, 0),
    ]
    for _ in range(5):
        optimizer.backward((ours(x) - x).square().sum(), torch.float32)
        optimizer.update(torch.tensor(0.01), torch.float32)
        theirs.zero_grad()
        (theirs(x) - x).square().sum().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        for reference in references:
            reference.step()
    for found, expected, first in zip(
        *(m.parameters() for m in (ours, theirs, start)), strict=True
    ):
        assert (found - expected).norm() < 0.03 * (expected - first).norm()  # torch's is in bf16


def test_orthogonalize_keeps_the_singular_vectors():
    matrices = torch.randn(2, 8, 40, generator=torch.Generator().manual_seed(0))
    u, _, vh = torch.linalg.svd(matrices, full_matrices=False)
    core = u.mT @ orthogonalize(matrices) @ vh.mT
    values = core.diagonal(dim1=1, dim2=2)
    torch.testing.assert_close(core, values.diag_embed(), atol=1e-3, rtol=0)
    assert ((values > 0.65) & (values < 1.25)).all()


@pytest.mark.parametrize("step", [1, 100, 4000, 80_000])
def test_the_papers_schedule_is_the_transformers(step):
    expected = 256**-0.5 * min(step**-0.5, step * 4000**-1.5)
    assert rate_at(load_config("paper").train, step - 1, 0) == pytest.approx(expected, rel=1e-3)
