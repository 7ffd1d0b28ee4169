"""Questions, emphasis, variation, fast speech and copied prosody, measured in the audio.

    python benchmarks/prosody.py tunes speed cost [--voice RUN] [--sentences tuning]
    python benchmarks/prosody.py copy --corpus CORPUS

All judges are models, and ± is a standard error over sentences. `cost` needs the `wer` and
`naturalness` extras, and `speed` the first.
"""

import argparse
from functools import cache, partial
from pathlib import Path

import numpy as np
from sentences import read_sentences

from fastspeech_spe import UserError, Voice
from fastspeech_spe.audio import read_audio, sound_span
from fastspeech_spe.audio.pitch import pitch_range, track_pitch
from fastspeech_spe.config import MEL
from fastspeech_spe.corpus.listing import list_corpus
from fastspeech_spe.metrics import Judge, Judges
from fastspeech_spe.metrics.intelligibility import WAV2VEC2
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.syllables import Piece

TOGETHER = 10  # sentences that Whisper hears at once: it takes as long over one


def semitones(audio):
    """Of each frame; NaN where it is unvoiced."""
    f0 = track_pitch(audio, *pitch_range([audio]))
    return 12 * np.log2(np.where(f0 > 0, f0, np.nan))


def ending(speech):
    """The last 60 ms that are voiced, above the sentence's median."""
    pitch = semitones(speech.audio)
    pitch = pitch[~np.isnan(pitch)]
    return np.median(pitch[-5:]) - np.median(pitch)


def statement(text):
    return text[:-1] + "."


def yes_or_no(text):
    return f"Is it true that {text[:-1]}?"


def who(text):
    return f"Who said that {text[:-1]}?"


def emphasised(text):
    word = max(text[:-1].replace(",", "").split(), key=len)
    return statement(text).replace(word, f"*{word}*", 1), word.lower()


def tunes(say, sentences):
    statements = [text for text in sentences if text.endswith(".")]
    for name, texts in {
        "statements": statements,
        "yes-or-no questions": map(yes_or_no, statements),
        "other questions": map(who, statements),
    }.items():
        ends = np.array([ending(say(text)) for text in texts])
        print(
            f"{name}: end {np.median(ends):+.1f} semitones from their median; of {len(ends)}, "
            f"{(ends > 2).sum()} above +2 and {(ends < 0).sum()} below 0"
        )
    emphasis(say, statements)
    takes(say, statements[:20])


def word_pitch(pitch, word):
    """The upper quartile, which an accent moves and a creaky frame does not."""
    part = pitch[round(word.start / MEL.frame_seconds) : round(word.end / MEL.frame_seconds)]
    return np.nanpercentile(part, 75) if np.isfinite(part).any() else np.nan


def emphasis(say, statements):
    changes = []
    for text in statements:
        marked, word = emphasised(text)
        found = []
        for speech in (say(text), say(marked)):
            for time in [time for time in speech.words if time.text == word][:1]:
                peak = word_pitch(semitones(speech.audio), time)
                found.append((peak, np.log(time.end - time.start)))
        changes += [np.subtract(found[1], found[0])] if found else []
    (least, usual), (shortest, longer) = np.nanpercentile(changes, [0, 50], axis=0).T
    print(
        f"emphasis: {usual:+.1f} semitones (least {least:+.1f}), "
        f"{np.exp(longer):.2f} times as long (least {np.exp(shortest):.2f})"
    )


def takes(say, statements, seeds=5):
    """Standard deviations between the seeds' takes; the median word's."""
    spreads = []
    for text in statements:
        found = []
        for seed in range(seeds):
            speech = say(text, variation=1, seed=seed)
            pitch = semitones(speech.audio)
            found.append([(word_pitch(pitch, w), np.log(w.end - w.start)) for w in speech.words])
        spreads += list(np.std(found, axis=0, ddof=1))
    pitch, length = np.nanmedian(spreads, axis=0)
    print(f"variation 1: a word varies by {pitch:.1f} semitones, and by {length:.0%} in length")


def cost(say, sentences, judges):
    """Each beside the same words as a plain statement. The ± is that of the difference."""
    keys, statements = (
        ("enjoyment", "quality", "distill_mos"),
        [t for t in sentences if t[-1] == "."],
    )

    @cache
    def judged(text, variation=0, seed=0):
        audio = say(text, variation=variation, seed=seed).audio
        row = judges.scores(text, audio, MEL.sample_rate)
        return [row[key] for key in (*keys, "word_errors", "words")]

    for name, texts, variation in (
        ("rising", [text[:-1] + "?" for text in statements], 0),
        ("falling", list(map(who, statements)), 0),
        ("emphasis", [emphasised(text)[0] for text in statements], 0),
        ("variation 1", statements, 1),
    ):
        plain = np.array([judged(statement(text).replace("*", "")) for text in texts])
        ours = np.array([judged(text, variation, i * variation) for i, text in enumerate(texts)])
        changes, errors = (ours - plain).mean(0), (ours - plain).std(0, ddof=1) / len(texts) ** 0.5
        cells = [
            f"{key} {plain[:, i].mean():.2f} {changes[i]:+.2f} ± {errors[i]:.2f}"
            for i, key in enumerate(keys)
        ]
        rates = [f"{rows[:, -2].sum() / rows[:, -1].sum():.1%}" for rows in (plain, ours)]
        print(f"{name:12} WER {' to '.join(rates)}", *cells, sep="  ", flush=True)


def speed(voice, speaker, sentences, judges, speeds):
    """Beside ours: the model alone, with every duration divided by the speed."""

    def scaled(text, factor):
        ids = Piece(voice.front_end.words(text), voice.info).ids
        return voice.engine.speak(ids, Controls(voice.info.speaker_index(speaker), factor))[0]

    def error_rate(clips, judge):
        errors = words = 0
        for start in range(0, len(clips), TOGETHER):
            part = slice(start, start + TOGETHER)
            audio = np.concatenate(
                [np.pad(clip, (0, MEL.sample_rate // 5)) for clip in clips[part]]
            )
            heard = judge.hear(" ".join(sentences[part]), audio, MEL.sample_rate)
            errors, words = errors + min(heard.errors, heard.words), words + heard.words
        return errors / words

    usual = sum(len(voice.synthesize(text, speaker=speaker).audio) for text in sentences)
    for factor in speeds:
        clips = [voice.synthesize(text, speaker=speaker, speed=factor).audio for text in sentences]
        length = sum(map(len, clips))
        pace = len(" ".join(sentences).split()) / (length / MEL.sample_rate / 60)
        line = f"speed {factor:g} (measured {usual / length:.2f}, {pace:.0f} words a minute): WER "
        line += ", ".join(f"{error_rate(clips, judge):.1%} by {judge.name}" for judge in judges)
        if factor > 1:
            plain = [scaled(text, factor) for text in sentences]
            line += f"; durations scaled, {error_rate(plain, judges[0]):.1%} by the first"
        print(line, flush=True)


def copy(voice, speaker, recordings):
    """Frame by frame, with no warping: so the timing must be right too."""
    found, refused = [], 0
    for recording in recordings:
        try:
            prosody = voice.prosody(recording.text, like=recording.path, speaker=speaker)
        except UserError:
            refused += 1
            continue
        audio = read_audio(recording.path)
        curves = [semitones(audio[sound_span(audio)]), semitones(prosody.synthesize().audio)]
        curves = np.stack([curve[: min(map(len, curves))] for curve in curves])
        found.append(np.corrcoef(curves[:, ~np.isnan(curves).any(axis=0)])[0, 1])
    print(
        f"{len(found)} recordings copied, {refused} refused; F0's correlation with theirs: "
        f"median {np.median(found):.2f}, least {min(found):.2f}"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="+", choices=["tunes", "cost", "speed", "copy"])
    add("--voice", help="in place of the bundled one")
    add("--speakers", nargs="+", help="default: all")
    add("--sentences", default="reported", help="reported (the default), tuning, or a file")
    add("--count", type=int, help="only the first so many sentences or recordings")
    add("--speeds", nargs="+", type=float, default=[1, 2, 3, 4])
    add("--judges", nargs="+", default=["openai/whisper-base", WAV2VEC2], help="of `speed`")
    add("--corpus", type=Path, help="of `copy`")
    args = parser.parse_args()
    if "copy" in args.parts and not args.corpus:
        parser.error("copy needs --corpus.")
    path, sentences = read_sentences(args.sentences)
    sentences = sentences[: args.count]
    voice = Voice.load(args.voice)
    for speaker in args.speakers or voice.speakers:
        print(f"{speaker}, {len(sentences)} sentences of {path.name}", flush=True)
        say = partial(voice.synthesize, speaker=speaker)
        if "tunes" in args.parts:
            tunes(say, sentences)
        if "copy" in args.parts:
            copy(voice, speaker, list_corpus(args.corpus).recordings[: args.count])
        if "cost" in args.parts:
            cost(say, sentences, Judges.load(wer=True, naturalness=True))
        if "speed" in args.parts:
            speed(voice, speaker, sentences, list(map(Judge, args.judges)), args.speeds)


if __name__ == "__main__":
    main()
