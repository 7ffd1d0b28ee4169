"""Forward-backward through a left-to-right chain of states."""

import numpy as np
from numba import njit

REACH = 4  # states that one move may advance
TINY = 1e-140  # floors the scaled probabilities, so that their products never underflow


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def occupancy(
    likelihood: np.ndarray, moves: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Overwrite `likelihood`, shape (frames, states), with each frame's chance of each state.

    `moves[k, s]` weighs arriving in state s from state s - k; `starts` and `ends` weigh a path's
    first and last state. Every inner loop runs over whole rows, so that it vectorises.
    """
    frames, states = likelihood.shape
    forward = np.zeros((frames, REACH + states))  # zeros stand before the first state
    for t in range(frames):
        now, total = forward[t, REACH:], 0.0
        for k in range(REACH + 1):
            was = forward[t - 1, REACH - k :] if t else starts
            for s in range(states):
                now[s] += was[s] * (moves[k, s] if t else 1.0)
        for s in range(states):
            now[s] *= likelihood[t, s]
            total += now[s]
        for s in range(states):
            now[s] = max(now[s] / total, TINY)
    backward, onward = np.zeros(REACH + states), np.zeros(states)
    after = backward[REACH:]
    for s in range(states):
        after[s] = ends[s]
    for t in range(frames - 1, -1, -1):
        now, joint, total = forward[t, REACH:], 0.0, 0.0
        for s in range(states):
            joint += now[s] * after[s]
            total += after[s]
        for s in range(states):
            onward[s] = max(after[s] / total, TINY) * likelihood[t, s]
            share = now[s] * after[s] / joint
            likelihood[t, s] = share if share > 1e-6 else 0.0  # denormals are slow to multiply
            after[s] = 0.0
        for k in range(REACH + 1):
            before = backward[REACH - k :]
            for s in range(states):
                before[s] += moves[k, s] * onward[s]
    return likelihood
