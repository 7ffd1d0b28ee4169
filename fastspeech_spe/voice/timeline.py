"""A document's takes, end to end: who speaks, the silences between, and the time of each word."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.tokens import SILENT, Lead, Word
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.speech import ChapterTime, MarkTime, Speech, WordTime
from fastspeech_spe.voice.takes import Engine, Spoken, Take, plan, speak
from fastspeech_spe.voice.workers import speak_all


def arrange(
    engine: Engine, pieces: Iterable[list[Word]], controls: Controls, variation: float
) -> Iterator[Take]:
    """`plan`, with each take's own speaker, its rest, and its words that are not to be heard."""
    for take in plan(engine, pieces, controls, variation):
        words, last = take.piece.words, take.piece.words[-1]
        if last.rest and not last.pause:
            take = replace(take, rest=max(take.rest, last.rest / controls.speed))
        if last.speaker is not None:
            speaker = engine.info.speaker_index(last.speaker)
            take = replace(take, controls=replace(take.controls, speaker=speaker))
        if any(silent := [word.energy <= SILENT for word in words]):
            heard = 0.0 if take.gains is None else take.gains
            take = replace(take, gains=np.where(np.take(silent, take.piece.owners), SILENT, heard))
        if (lead := words[0].lead) and lead.rest:
            words[0] = replace(words[0], lead=replace(lead, rest=lead.rest / controls.speed))
        yield take


def perform(engine: Engine, takes: Iterable[Take], workers: int = 1) -> Iterator[Speech]:
    frame = 0
    for spoken in speak_all(speak, engine, takes, workers):
        speech = _timed(spoken, frame)
        frame += speech.mel.shape[1]
        yield speech


def _timed(spoken: Spoken, frame: int) -> Speech:
    """With the silence on either side, which begins at `frame`."""
    take, piece = spoken.take, spoken.take.piece
    lead, mel = piece.words[0].lead or Lead(), spoken.mel
    before = Speech.silence(lead.pause + lead.rest)
    edges = before.mel.shape[1] + np.append(0, spoken.frames.cumsum()).clip(max=mel.shape[1])
    times = ((frame + edges) * MEL.frame_seconds).tolist()
    after, begins = Speech.silence(take.rest), frame * MEL.frame_seconds
    ends = (frame + before.mel.shape[1] + mel.shape[1] + after.mel.shape[1]) * MEL.frame_seconds
    words, marks = [], []
    for w, (first, past) in zip(piece.words, piece.spans, strict=True):
        start, end = times[first], times[past]
        words.append(WordTime(w.text, start, end, w.written, w.source, w.file, w.caption, w.after))
        for mark in w.marks:
            sides = (times[0], times[-1]) if mark.seconds else (start, end)  # a break lies outside
            at = sides[mark.from_end] + mark.seconds
            marks.append(MarkTime(mark.name, min(max(at, begins), ends)))
    chapter = lead.chapter
    chapters = [ChapterTime(chapter.number, chapter.title, begins)] if chapter else []
    if take.gains is not None and take.gains.min() <= SILENT:
        mel = mel.clip(math.log(MEL.floor))
    speech = Speech(spoken.audio, mel, words, marks=marks, chapters=chapters)
    return Speech.join([before, speech, after])
