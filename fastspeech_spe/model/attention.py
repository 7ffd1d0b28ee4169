"""Self-attention that stays within each utterance of a packed matrix."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fastspeech_spe.model.packing import Rows

# On a CPU, bf16 builds a kernel for each new length, which costs far more than it saves. So short
# utterances attend in fp32, and long ones are padded to a few lengths.
LONG, LENGTH_STEP = 256, 64


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x: Tensor, rows: Rows) -> Tensor:
        qkv = self.qkv(x).unflatten(1, (3, self.heads, -1))  # (rows, 3, heads, head width)
        if rows.mask is None:
            mixed = _attend(qkv)
        elif rows.edges is not None:
            mixed = _attend_fused(qkv, rows)
        else:  # the sizes change at every step, so this is never compiled
            compiling = torch.compiler.is_compiling()
            mixed = (torch.compiler.disable(_attend_ragged) if compiling else _attend_ragged)(
                qkv, rows
            )
        return self.out(mixed.flatten(1))


def _attend_fused(qkv: Tensor, rows: Rows) -> Tensor:
    from torch.nn.attention.varlen import varlen_attn

    assert rows.edges is not None
    q, k, v = qkv.unbind(1)
    mixed = varlen_attn(q, k, v, rows.edges, rows.edges, rows.longest, rows.longest)
    assert isinstance(mixed, Tensor)
    return mixed


def _attend_ragged(qkv: Tensor, rows: Rows) -> Tensor:
    """A GPU is faster with one padded call, and a CPU with a call for each utterance."""
    if (lanes := rows.lanes) is None:
        parts = qkv.split(list(rows.sizes))
        return torch.cat([part[:, 2] if i % 2 else _attend(part) for i, part in enumerate(parts)])
    padded = qkv.index_select(0, lanes.rows.flatten()).unflatten(0, lanes.rows.shape)
    q, k, v = padded.permute(2, 0, 3, 1, 4).unbind()
    mixed = F.scaled_dot_product_attention(q, k, v, lanes.real[:, None, None])
    return mixed.transpose(1, 2).flatten(0, 1).index_select(0, lanes.places)


def _attend(qkv: Tensor) -> Tensor:
    if qkv.is_cpu and qkv.dtype == torch.bfloat16 and qkv.shape[0] >= LONG:
        return _attend_padded(qkv)
    q, k, v = qkv.permute(1, 2, 0, 3).unsqueeze(1).unbind()
    if not qkv.is_cpu:
        return F.scaled_dot_product_attention(q, k, v)[0].transpose(0, 1)
    with torch.autocast("cpu", enabled=False):
        mixed = F.scaled_dot_product_attention(q.float(), k.float(), v.float())
    return mixed[0].transpose(0, 1).to(qkv.dtype)


def _attend_padded(qkv: Tensor) -> Tensor:
    """Plain matrix products: in bf16, they are twice as fast as the CPU's fused attention."""
    rows = qkv.shape[0]
    padding = -rows % LENGTH_STEP
    q, k, v = F.pad(qkv.permute(1, 2, 0, 3), (0, 0, 0, padding)).unbind()
    mask = F.pad(qkv.new_zeros(rows), (0, padding), value=-torch.inf)
    weights = torch.baddbmm(mask, q, k.mT, alpha=q.shape[-1] ** -0.5).softmax(-1)
    return (weights @ v)[:, :rows].transpose(0, 1)
