"""Packed batches of one fixed shape, in an order that depends on the seed alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count, islice

import numpy as np
import torch
from torch import Tensor

from fastspeech_spe.model import Contour, FastSpeech, Rows, Tokens, Variances
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.training.hardware import Hardware
from fastspeech_spe.voice.info import VoiceInfo

LOOKAHEAD = 128  # clips that are searched for one that fills a batch's last rows


@dataclass
class Batch:
    tokens: Tokens
    variances: Variances  # a gap's first duration is the length of the gap in the frames
    frames: Rows
    contour: Contour
    mel: Tensor
    counts: Tensor  # real tokens and real frames, averaged over all processes' batches of a step


class Batcher:
    def __init__(
        self, store: Store, info: VoiceInfo, model: FastSpeech, hardware: Hardware
    ) -> None:
        self.store, self.info, self.model = store, info, model
        self.clips, self.seed = store.split("train"), info.config.seed
        # No convolution may reach across it; the contour predictor's have five taps.
        self.gap = max(info.config.model.kernel // 2, 2 if model.variance.contour else 1)
        self.token_sizes = np.array([clip.n_tokens for clip in self.clips]) + self.gap
        self.frame_sizes = np.array([clip.n_frames for clip in self.clips]) + self.gap
        frames = self.frame_sizes.sum()
        self.frame_rows = int(
            np.clip(info.config.train.batch_frames, self.frame_sizes.max(), frames)
        )
        expected = 1.06 * self.token_sizes.sum() * self.frame_rows / frames
        self.token_rows = 16 * int(np.ceil(max(expected, self.token_sizes.max()) / 16))
        self.most = min(len(self.clips), int(2 * self.frame_rows / self.frame_sizes.mean()) + 1)
        self.per_epoch = frames / self.frame_rows

        # The model's inputs and targets, in the store's rows. A clip's are made when first packed.
        self.ready: set[str] = set()
        self.ids = np.zeros(len(store.tokens), np.int64)
        self.by_token = np.zeros((len(store.tokens), 2), np.float32)
        self.by_frame = np.zeros((len(store.mel), 2), np.float32)
        self.device_mel = None
        if hardware.has_room(store.mel.nbytes):
            self.device_mel = torch.tensor(store.mel, device=hardware.device)

    def plan(self) -> Iterator[list[Clip]]:
        """Each batch's clips, without end: shuffled epochs, first fit."""
        shuffles = (
            np.random.default_rng([self.seed, e]).permutation(len(self.clips)) for e in count()
        )
        order = (int(i) for shuffle in shuffles for i in shuffle)
        sizes = list(zip(self.token_sizes.tolist(), self.frame_sizes.tolist(), strict=True))
        waiting: list[int] = []
        while True:
            waiting += islice(order, min(self.most + LOOKAHEAD, len(sizes)) - len(waiting))
            taken: list[Clip] = []
            tokens, frames, left = self.token_rows, self.frame_rows, []
            for i in waiting:
                if sizes[i][0] <= tokens and sizes[i][1] <= frames and len(taken) < self.most:
                    tokens, frames = tokens - sizes[i][0], frames - sizes[i][1]
                    taken.append(self.clips[i])
                else:
                    left.append(i)
            waiting = left
            yield taken

    def pack(self, clips: Sequence[Clip], counts: Sequence[float], hardware: Hardware) -> Batch:
        """A batch of the `plan`."""
        tokens = self._rows(
            [clip.n_tokens for clip in clips], self.token_rows, self.token_sizes, hardware
        )
        frames = self._rows(
            [clip.n_frames for clip in clips], self.frame_rows, self.frame_sizes, hardware
        )
        return self._fill(clips, tokens, frames, counts, hardware)

    def in_order(
        self, clips: Sequence[Clip], hardware: Hardware
    ) -> Iterator[tuple[list[Clip], Batch]]:
        """Any clips, once each, in batches of about the usual size."""
        plain, ends = Hardware(hardware.device), np.cumsum([clip.n_frames for clip in clips])
        for number in np.unique(ends // self.frame_rows):
            part = list(compress(clips, ends // self.frame_rows == number))
            lengths = np.array([(clip.n_tokens, clip.n_frames) for clip in part]).T
            # Few different shapes, as each has its kernels chosen anew.
            tokens, frames = (
                self._rows(own, -(sum(own + self.gap) // -step) * step, own, plain)
                for own, step in zip(lengths, (128, 512), strict=True)
            )
            yield part, self._fill(part, tokens, frames, lengths.sum(1).tolist(), plain)

    def _rows(
        self, lengths: Sequence[int], rows: int, sizes: np.ndarray, hardware: Hardware
    ) -> Rows:
        if not hardware.fused:
            packed = Rows.pack(lengths, self.gap, rows)
            return packed if hardware.device.type == "cpu" else packed.batched()
        # However many clips there are, the rows are cut into as many segments, none of them empty.
        at_least = rows // int(sizes.max()) + 2  # in the last gap
        segments = 2 * self.most + at_least
        rows += segments + -(rows + segments) % 16
        longest = max(int(sizes.max()), rows // at_least + 1)
        return Rows.pack(lengths, self.gap, rows).fused(segments, longest)

    def _fill(
        self,
        clips: Sequence[Clip],
        tokens: Rows,
        frames: Rows,
        counts: Sequence[float],
        hardware: Hardware,
    ) -> Batch:
        for clip in clips:
            if clip.id not in self.ready:
                self._make_ready(clip)
        token_index = _store_rows(tokens, [clip.tokens.start for clip in clips])
        frame_index = _store_rows(frames, [clip.frames.start for clip in clips])
        durations = self.store.durations[token_index].astype(np.int64)
        durations *= np.repeat([1, 0] * len(clips), tokens.sizes)
        durations[np.cumsum(tokens.sizes)[::2]] = frames.sizes[1::2]
        speakers = np.repeat([clip.speaker for clip in clips for _ in range(2)], tokens.sizes)
        if self.device_mel is None:
            mel = torch.from_numpy(self.store.mel[frame_index])
        else:
            mel = self.device_mel[hardware.send(torch.from_numpy(frame_index))]
        batch = Batch(
            Tokens(torch.from_numpy(self.ids[token_index]), torch.from_numpy(speakers), tokens),
            Variances(torch.from_numpy(durations), *_columns(self.by_token, token_index)),
            frames,
            Contour(*_columns(self.by_frame, frame_index)),
            mel,
            torch.tensor(counts, dtype=torch.float32),
        )
        return hardware.send(batch)

    def _make_ready(self, clip: Clip) -> None:
        self.ids[clip.tokens], speaker = self.info.clip_input(self.store, clip)
        variances, contour = self.model.variance.targets(self.store, clip, speaker)
        self.by_token[clip.tokens] = torch.stack([variances.pitch, variances.energy], 1)
        self.by_frame[clip.frames] = torch.stack([contour.log_f0, contour.voiced], 1)
        self.ready.add(clip.id)


def _columns(array: np.ndarray, index: np.ndarray) -> Tensor:
    return torch.from_numpy(array.take(index, 0).T.copy())


def _store_rows(rows: Rows, starts: list[int]) -> np.ndarray:
    """For each packed row, its row in the store. A gap repeats its clip's first, and is masked."""
    is_real = np.repeat([1, 0] * len(starts), rows.sizes)
    return np.repeat(np.repeat(starts, 2), rows.sizes) + rows.position.numpy() * is_real
