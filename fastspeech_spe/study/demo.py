"""A brief comparison on the bundled sample corpus, with a picture and a spoken sentence."""

from pathlib import Path
from typing import Any

from fastspeech_spe.audio import write_audio
from fastspeech_spe.config import load_config
from fastspeech_spe.study.charts import spectrograms
from fastspeech_spe.study.comparison import compare
from fastspeech_spe.study.report import PICTURE, SPEECH, output_folder
from fastspeech_spe.study.runs import run_folder
from fastspeech_spe.voice import Voice

MINUTES = 3.2
MOST_STEPS = 300  # the sample is so small that longer runs overfit
SENTENCE = "This voice was trained a moment ago, on ten minutes of speech."


def demo(
    out: Path, seeds: int = 3, steps: int | None = None, minutes: float | None = None
) -> dict[str, Any]:
    """Compare none, pe and spe into `out`, and return the results."""
    output_folder(out, SPEECH, PICTURE)
    config = load_config("small", {"train.steps": steps or 0})
    budget = None if steps else minutes or MINUTES
    results = compare("sample", out, config, seeds=seeds, minutes=budget, most_steps=MOST_STEPS)
    ours = output_folder(out)
    ours.write_bytes(out / PICTURE, spectrograms(results))
    speech = Voice.load(run_folder(out, "spe", config.seed)).synthesize(SENTENCE)
    write_audio(out / SPEECH, speech.audio, whole_file=ours.whole_file)
    return results
