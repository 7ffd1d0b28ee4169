"""Edited prosody on a document's timeline."""

from collections.abc import Iterator
from itertools import islice

from fastspeech_spe.voice import prosody
from fastspeech_spe.voice.speech import Speech
from fastspeech_spe.voice.timeline import perform


class Prosody(prosody.Prosody):
    def stream(self) -> Iterator[Speech]:
        phones = iter(self.phones)
        takes = [prosody._edited(p, list(islice(phones, len(p.frames)))) for p in self._pieces]
        return perform(self._engine, takes)
