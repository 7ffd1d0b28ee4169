"""What docs/spe-results.md says of the paper's model, from the folder that `compare` wrote.

    python benchmarks/paper.py mels STUDY [--wer]       # where it was trained
    python benchmarks/paper.py protocol STUDY           # anywhere: the voices are not needed
    python benchmarks/paper.py report STUDY [--wer]     # likewise

`mels` leaves in each run its mels for the test clips' texts, and with `--wer` for everyday.txt, in
8 bits. `protocol` is the paper's own way of scoring, and needs a second seed of one arm.
`report` needs the runs scored on both splits (`compare` again with `--split train`).
"""

import argparse
import json
from itertools import combinations
from pathlib import Path

import numpy as np
from sentences import read_sentences

from fastspeech_spe import Voice
from fastspeech_spe.audio import log_mel, peak_normalize
from fastspeech_spe.config import MEL
from fastspeech_spe.metrics import Judges, psnr, ssim
from fastspeech_spe.metrics.fidelity import DATA_RANGE
from fastspeech_spe.store import Store
from fastspeech_spe.study.charts import Charts
from fastspeech_spe.study.results import differences, interval, summary
from fastspeech_spe.study.statistics import paired_difference
from fastspeech_spe.vocoders import bundled_vocoder, vocode

ARMS, FLOOR, STEP = ("none", "pe", "spe"), np.log(MEL.floor), DATA_RANGE / 255
SENTENCES = read_sentences("reported")[1]
CASES, DRAWS = 5, 2000


def mels(runs, store, args):
    for folder in (folder for folders in runs.values() for folder in folders):
        voice = Voice.load(folder, vocoder="bundled")
        found = {clip.id: voice.free_running(store, clip) for clip in store.split("test")}
        if args.wer:
            found |= {str(n): next(voice.stream(text)).mel for n, text in enumerate(SENTENCES)}
        packed = {
            k: np.rint((v - FLOOR) / STEP).clip(0, 255).astype("u1") for k, v in found.items()
        }
        np.savez_compressed(folder / "mels.npz", **packed)


def spoken(folder, keys):
    vocoder, packed = bundled_vocoder(), np.load(folder / "mels.npz")
    return (np.concatenate([*vocode(vocoder, packed[key] * STEP + FLOOR)]) for key in keys)


def scored(folder, split):
    record = json.loads((folder / "scores.json").read_bytes())
    return record["run"] | next(v for k, v in record["scores"].items() if k.startswith(split))


def tables(runs, curves):
    for split in ("train", "test"):
        arms = {arm: summary({}, [scored(run, split) for run in runs[arm]]) for arm in runs}
        print(split, {arm: f"{s['psnr']:.3f}, {s['ssim']:.4f}" for arm, s in arms.items()})
        for row in differences(arms, "none", "spe"):
            if row["role"] != "exploratory":
                name = f"{row['arm']} - {row['against']}, {row['metric']}"
                print(f"  {name}: {row['mean']:+.4f} ({interval(row)}) {row['verdict']}")
    charts = Charts({"arms": arms, "baseline": "none", "candidate": "spe"})
    curves.write_bytes(charts.learning("psnr", "Validation PSNR, dB"))


def protocol(runs, store, _):
    """Audio against the recording, both at one peak and cut to the shorter, with no alignment."""
    clips = store.split("test")

    def score(clip, audio):
        pair = [log_mel(peak_normalize(a)) for a in (store.audio(clip.frames), audio)]
        pair = [mel[:, : min(mel.shape[1] for mel in pair)] for mel in pair]
        return psnr(*pair), ssim(*pair)

    ids = [clip.id for clip in clips]
    scores = {
        arm: np.array([[*map(score, clips, spoken(run, ids))] for run in runs[arm]]) for arm in runs
    }  # (seed, clip, metric)
    for arm, found in scores.items():
        print(arm, f"first {CASES} clips, by seed", found[:, :CASES].mean(1).round(3).tolist())
        print(arm, "all clips, by seed", found.mean(1).round(3).tolist())
        print(arm, "all clips and seeds", found.mean((0, 1)).round(3).tolist())
    seeds = min(map(len, scores.values()))
    pair = [scores[arm][:seeds, :, 0] for arm in ("spe", "none")]
    print("spe - none, PSNR:", paired_difference(*pair))
    random = np.random.default_rng(0)
    draws = np.array([random.choice(len(clips), CASES, replace=False) for _ in range(DRAWS)])
    means = {arm: found[:, draws].mean(2) for arm, found in scores.items()}
    gaps = abs(np.concatenate([a - b for m in means.values() for a, b in combinations(m, 2)]))
    print("two seeds of one arm: median and 95th centile", np.quantile(gaps, [0.5, 0.95], axis=0))
    leads = (means["spe"][:seeds] - means["none"][:seeds])[..., 0]
    print(f"spe leads none in {(leads > 0).mean():.0%} of draws, by {leads.max():.2f} dB at most")


def word_errors(runs):
    judge, rates = Judges.load(wer=True).recogniser, {}

    def errors(run):
        audios = spoken(run, map(str, range(len(SENTENCES))))
        heard = [judge.hear(*said, MEL.sample_rate) for said in zip(SENTENCES, audios, strict=True)]
        return np.array([h.errors for h in heard]) / np.mean([h.words for h in heard])

    for arm, folders in runs.items():
        rates[arm] = np.array([errors(run) for run in folders])
        print(arm, "WER by seed", rates[arm].mean(1).round(4), flush=True)
        if arm != "none":
            print("  minus none:", paired_difference(rates[arm], rates["none"]))


def report(runs, _, args):
    tables(runs, args.study / "curves.svg")
    if args.wer:
        word_errors(runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    steps = {step.__name__: step for step in (mels, protocol, report)}
    parser.add_argument("step", choices=steps)
    parser.add_argument("study", type=Path)
    parser.add_argument("--wer", action="store_true")
    args = parser.parse_args()
    runs = {arm: sorted((args.study / "runs" / arm).glob("seed-?")) for arm in ARMS}
    steps[args.step](runs, Store(args.study / "corpus"), args)


if __name__ == "__main__":
    main()
