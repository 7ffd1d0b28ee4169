"""Mel-cepstral distortion on the scale of ESPnet's `evaluate_mcd.py`, which papers report.

Its features are SPTK's `mcep`: the mel-cepstrum c whose spectrum H, with ln |H| = Σ c[m] cos(m β)
on the warped frequency β, is nearest to the periodogram by the Itakura-Saito distance (Fukada and
others, 1992). Newton's method finds it, here for many frames at once.
"""

import math
from functools import cache

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from fastspeech_spe.audio import to_pcm16

WINDOW, HOP, FLOOR = 1024, 256, 1e-6
ORDER_AND_WARP = {16000: (23, 0.42), 22050: (34, 0.45)}  # by sample rate
BLOCK = 96  # frames fitted together, so that they stay in the processor's cache
MOST_ROUNDS, SETTLED = 30, 0.05  # a Newton step this short leaves an error near its square
RIDGE = np.float32(1e-4)  # a pure tone's Hessian is singular in float32


def mel_cepstra(audio: np.ndarray, sample_rate: int) -> np.ndarray:
    """Shape (order + 1, frames), of the audio as 16-bit integers. Frames are not centred."""
    samples = np.pad(to_pcm16(audio).astype(np.float32), (0, max(0, WINDOW - len(audio))))
    frames, window = sliding_window_view(samples, WINDOW)[::HOP], np.hamming(WINDOW)
    # Scaling up here and down in the FFT keeps numpy in float32.
    window = (window * WINDOW / np.linalg.norm(window)).astype(np.float32)
    blocks = (frames[start : start + BLOCK] * window for start in range(0, len(frames), BLOCK))
    powers = (np.abs(np.fft.rfft(block, norm="forward")) ** 2 + FLOOR for block in blocks)
    return np.hstack([_fit(np.log(power), sample_rate) for power in powers])


def distortion(reference: np.ndarray, other: np.ndarray) -> float:
    """In dB, between frames that line up. Coefficient 0, the loudness, counts."""
    return float(10 / math.log(10) * np.sqrt(2 * np.square(reference - other).sum(0)).mean())


@cache
def _bases(sample_rate: int) -> tuple[np.ndarray, ...]:
    """Cepstrum → log power; spectrum → its means against cos(m β); log power → plain cepstrum."""
    order, warp = ORDER_AND_WARP[sample_rate]
    omega = np.linspace(0, np.pi, WINDOW // 2 + 1)
    beta = omega + 2 * np.arctan(warp * np.sin(omega) / (1 - warp * np.cos(omega)))
    slope = (1 - warp**2) / (1 - 2 * warp * np.cos(omega) + warp**2)
    cosines = np.cos(np.arange(2 * order + 1)[:, None] * beta)
    moments = cosines * np.r_[1, np.full(WINDOW // 2 - 1, 2), 1] / WINDOW
    plain = moments[: order + 1] * slope * np.r_[0.5, np.ones(order)][:, None]
    return tuple(basis.astype(np.float32) for basis in (2 * cosines[: order + 1], moments, plain))


def _fit(log_power: np.ndarray, sample_rate: int) -> np.ndarray:
    spectrum, moments, plain = _bases(sample_rate)
    flat = moments[: len(spectrum)].sum(1, keepdims=True)  # the moments of a perfect fit
    cepstra, unsettled = plain @ log_power.T, np.arange(len(log_power))
    for _ in range(MOST_ROUNDS):
        found = moments @ np.exp(log_power[unsettled] - cepstra[:, unsettled].T @ spectrum).T
        step = _solve(found, found[: len(flat)] - flat)
        lengths = np.linalg.norm(step, axis=0)
        cepstra[:, unsettled] += step / np.maximum(lengths, 1)
        unsettled = unsettled[lengths > SETTLED]
        if not len(unsettled):
            break
    return cepstra


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve(moments: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Each frame's Newton step, by Cholesky's method. Frames are innermost, so loops vectorise.

    The Hessian's entry (i, j) is moments[i - j] + moments[i + j].
    """
    size, frames = gradient.shape
    lower = np.empty((size + 1, size, frames), np.float32)  # the last row solves forwards
    entry = np.empty(frames, np.float32)
    for i in range(size + 1):
        for j in range(min(i + 1, size)):
            for t in range(frames):
                entry[t] = gradient[j, t] if i == size else moments[i - j, t] + moments[i + j, t]
            for k in range(j):
                for t in range(frames):
                    entry[t] -= lower[i, k, t] * lower[j, k, t]
            if i == j:  # kept as its inverse
                for t in range(frames):
                    lower[i, j, t] = 1 / np.sqrt(entry[t] + RIDGE * moments[0, t])
            else:
                for t in range(frames):
                    lower[i, j, t] = entry[t] * lower[j, j, t]
    step = lower[size].copy()
    for i in range(size - 1, -1, -1):
        for t in range(frames):
            step[i, t] *= lower[i, i, t]
        for k in range(i):
            for t in range(frames):
                step[k, t] -= lower[i, k, t] * step[i, t]
    return step
