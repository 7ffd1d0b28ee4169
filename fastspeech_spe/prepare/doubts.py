"""Which transcripts do not fit their audio. A clip is measured against its speaker's median."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.prepare.clips import Entry

# The misfits above which a clip is doubtful, and wrong. With phones, right transcripts stay below
# about 2 and those of other clips start near 2.7. With characters, the two meet near 1.6.
THRESHOLDS = {"phones": (1.85, 2.3), "characters": (1.6, 1.9)}
LEAST_MISFIT = 0.8  # nats; a model of a few clips fits each so well that ratios would be noise
RATE_FACTOR = 2.5  # times faster or slower than the usual speaking rate
# Tokens a second. Read English has 10 to 13 phones or 12 to 16 letters; a character may be a word.
SPEAKING_RATES = {"phones": (4, 30), "characters": (1.5, 30)}
FEW_WORDS = 150  # frames; a word or two, drawn out, is slow but right
FEWEST = 8  # clips, for a speaker to be measured against their own


def judge_corpus(entries: list[Entry], token_kind: str) -> str:
    """Why the transcripts as a whole cannot be what is said; "" if they can.

    No clip stands out then, since all fit equally badly.
    """
    if len(entries) > 2 and len({tuple(w.text for w in e.words) for e in entries}) == 1:
        return "all the transcripts are alike"
    frames, tokens = np.array([(entry.n_frames, _tokens(entry)) for entry in entries]).T
    if np.median(frames) <= FEW_WORDS:
        return ""
    rate = np.median(tokens / frames) / MEL.frame_seconds
    if not SPEAKING_RATES[token_kind][0] <= rate <= SPEAKING_RATES[token_kind][1]:
        return f"the transcripts cannot fit their audio, at {rate:.1f} {token_kind} a second"
    # Sentences of about one length correlate weakly too, but their speaking rates lie close.
    spread = np.log(_relative(entries, _speaking_rate)).std()
    varied = len(entries) >= 12 and np.log(frames).std() > 0.08 and spread > 0.12 + 1 / len(entries)
    if varied and (not tokens.std() or np.corrcoef(np.log(frames), np.log(tokens))[0, 1] < 0.35):
        return "long clips do not have long texts, as when a list's rows are mixed up"
    return ""


def judge_fit(entries: list[Entry], token_kind: str, unfit_corpus: str = "") -> list[Entry]:
    """Note the doubts on each entry, and return those that are fit to learn from."""
    doubtful, wrong = THRESHOLDS[token_kind]
    misfits = _relative(entries, lambda entry: max(entry.misfit, LEAST_MISFIT))
    rates, fit, unfit = _relative(entries, _speaking_rate), [], []
    for entry, misfit, rate in zip(entries, misfits, rates, strict=True):
        entry.misfit = misfit
        if unfit_corpus:
            entry.doubts.append(unfit_corpus)
        fast, slow = rate > RATE_FACTOR, rate < 1 / RATE_FACTOR and entry.n_frames > FEW_WORDS
        if fast or slow:
            entry.doubts.append(f"its text is far too {'long' if fast else 'short'} for its audio")
        elif misfit > doubtful:
            entry.doubts.append(
                f"its transcript fits the audio {misfit:.1f} times worse than usual"
            )
        if fast or slow or misfit > wrong:
            unfit.append(entry)
        else:
            fit.append(entry)
    for entry in unfit if fit else ():
        entry.doubts[-1] += ", so it is set aside from training and scoring"
    return fit or entries


def _tokens(entry: Entry) -> int:
    return sum(len(word.tokens) for word in entry.words)


def _speaking_rate(entry: Entry) -> float:
    return _tokens(entry) / entry.n_frames


def _relative(entries: list[Entry], measure: Callable[[Entry], float]) -> list[float]:
    values, by_speaker = [measure(entry) for entry in entries], defaultdict(list)
    for entry, value in zip(entries, values, strict=True):
        by_speaker[entry.recording.speaker].append(value)
    overall = np.median(values)
    usual = {s: np.median(own) if len(own) >= FEWEST else overall for s, own in by_speaker.items()}
    return [float(v / usual[e.recording.speaker]) for e, v in zip(entries, values, strict=True)]
