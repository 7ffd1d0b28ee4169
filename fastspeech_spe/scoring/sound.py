"""An audio file made ready for scoring, in memory that does not grow with its length.

A score must not depend on the silence around the speech. Trimming alone leaves two traces of it:
the margin, and where the frames fall, which is worth decibels to a close copy. So the margin goes
too, a reference's frames are counted from its loudest sample, and any other's from the point at
which it best matches the reference.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np

from fastspeech_spe.audio import log_mel, sound_span, stream_audio
from fastspeech_spe.audio.level import MARGIN, PEAK
from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError

HOP = MEL.hop
BLOCK = 2048 * HOP  # samples, or 24 s: what is read at once, and looked at of each end
IN_MEMORY = 1 << 22  # bytes of samples; more wait in a temporary file
CONTEXT = 2  # frames to either side that a mel frame's window reaches
MOST_LAG = 32 * HOP
PASSES = 3
STEP = 16  # samples to a point of the envelopes that are matched


class Sound:
    """Like a (bands, frames) log-mel, it has `shape` and `[:, a:b]`.

    The audio passes through `rate`, and is kept at that rate and at the mel's. Positions count
    samples at the mel's.
    """

    def __init__(self, path: Path, rate: int, stack: ExitStack) -> None:
        self.rate, self._loudest, peak = rate, 0, 0.0
        self._spools = {
            kept: stack.enter_context(SpooledTemporaryFile(IN_MEMORY))  # noqa: SIM115
            for kept in {rate, MEL.sample_rate}
        }
        spool = self._spools[MEL.sample_rate]
        for block in self._at_the_mels_rate(stream_audio(path, rate)):
            if (height := float(np.abs(block).max(initial=0))) > peak:
                self._loudest, peak = spool.tell() // 4 + int(np.abs(block).argmax()), height
            spool.write(block.tobytes())
        self.start, self.frames = 0, spool.tell() // 4 // HOP
        self._gain = PEAK / peak if peak > 1e-30 else 1.0
        if not self.frames:
            raise UserError(f"{path} is too short: it has no whole frame.")

    def _at_the_mels_rate(self, blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        if self.rate == MEL.sample_rate:
            yield from blocks
            return
        import soxr

        resampler = soxr.ResampleStream(self.rate, MEL.sample_rate, 1)
        for block in blocks:
            self._spools[self.rate].write(block.tobytes())
            yield resampler.resample_chunk(block)
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)

    @property
    def shape(self) -> tuple[int, int]:
        return MEL.bands, self.frames

    def __getitem__(self, index: tuple[slice, slice]) -> np.ndarray:
        first, last, _ = index[1].indices(self.frames)
        before, after = min(CONTEXT, first), min(CONTEXT, self.frames - last)
        return log_mel(self.audio(first - before, last + after))[:, before : before + last - first]

    def audio(self, first: int, last: int, rate: int = MEL.sample_rate) -> np.ndarray:
        """The samples of some frames. There are zeros beyond the file's ends."""
        start, stop = ((self.start + n * HOP) * rate // MEL.sample_rate for n in (first, last))
        samples, spool = np.zeros(stop - start, np.float32), self._spools[rate]
        spool.seek(4 * max(start, 0))
        spool.readinto(samples[max(0, -start) :].view(np.uint8).data)
        return np.multiply(samples, self._gain, out=samples)

    def trim(self) -> None:
        """Keep the sound that `prepare` would, without its margins, and set that part's peak."""
        self.start = self._loudest % HOP - HOP
        self.frames += 2
        if self.frames * HOP > 2 * BLOCK:  # an end may be silent for longer than is looked at
            loud = np.flatnonzero(self._peaks() > PEAK / 20) * (BLOCK // HOP)
            self._keep(*((loud[0], loud[-1] + BLOCK // HOP) if len(loud) else (0, self.frames)))
        # What counts as silence depends on how much there is, until none is left.
        for _ in range(PASSES):
            edge = min(self.frames // 2, 2 * BLOCK // HOP)
            unseen = max(0, self.frames - 2 * edge - 1)
            ends = [self.audio(0, edge), self.audio(edge + unseen, self.frames)]
            span = sound_span(np.pad(np.concatenate(ends), MARGIN * HOP))
            self._keep(span.start // HOP, span.stop // HOP - 2 * MARGIN + unseen)
        self._gain *= PEAK / (self._peaks().max() or PEAK)

    def _keep(self, first: int, last: int) -> None:
        self.start, self.frames = self.start + first * HOP, max(min(last, self.frames) - first, 1)

    def _peaks(self) -> np.ndarray:
        step = BLOCK // HOP
        spans = ((first, min(first + step, self.frames)) for first in range(0, self.frames, step))
        return np.array([np.abs(self.audio(*span)).max() for span in spans])

    def match(self, reference: "Sound", warped: bool) -> None:
        """Move the frames to where the reference's fall; by under a frame if warping follows."""
        true, ours = (
            sound.audio(0, min(sound.frames, BLOCK // HOP)) for sound in (reference, self)
        )
        lag = _lag(true, ours)
        self.start += (lag + HOP // 2) % HOP - HOP // 2 if warped else lag


def _lag(first: np.ndarray, second: np.ndarray) -> int:
    """How many samples later `second` is: by the envelopes, or by the waves if they are alike."""
    envelopes, most = [_envelope(first), _envelope(second)], MOST_LAG // STEP
    size = 1 << (sum(map(len, envelopes)) + most).bit_length()
    spectra = [np.fft.rfft(envelope, size) for envelope in envelopes]
    scores = np.roll(np.fft.irfft(spectra[0].conj() * spectra[1]), most)[: 2 * most + 1]
    best = 1 + int(scores[1:-1].argmax())
    left, top, right = scores[best - 1 : best + 2]
    between = np.clip(0.5 * (right - left) / (2 * top - left - right or 1), -1, 1)
    lag = round((best - most + between) * STEP)

    room = MOST_LAG + STEP
    near = np.pad(second, (room, room + len(first)))[room + lag - STEP :][: len(first) + 2 * STEP]
    scores = np.correlate(near, first)
    are_alike = scores.max() > 0.7 * np.linalg.norm(near) * np.linalg.norm(first)
    return lag + int(scores.argmax()) - STEP if are_alike else lag


def _envelope(audio: np.ndarray) -> np.ndarray:
    """Smoothed over two frames, so that phase and pitch do not count."""
    power = np.square(audio).reshape(-1, STEP).mean(1)
    return np.sqrt(np.convolve(power, np.hanning(2 * HOP // STEP)))
