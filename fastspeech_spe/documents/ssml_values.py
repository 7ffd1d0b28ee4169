"""The values of SSML's attributes, as version 1.1 defines them, and the looser forms of 1.0.

Each function raises ValueError for a value that it cannot read.
"""

import math
import re
from collections.abc import Mapping

from fastspeech_spe.documents.tree import Element
from fastspeech_spe.text.notation import looks_like_phones
from fastspeech_spe.tokens import SILENT

RATES = {"x-slow": 0.6, "slow": 0.8, "medium": 1.0, "fast": 1.25, "x-fast": 1.6, "default": 1.0}
PITCHES = {"x-low": -4.0, "low": -2.0, "medium": 0.0, "high": 2.0, "x-high": 4.0, "default": 0.0}
VOLUMES = {"silent": SILENT, "x-soft": -12.0, "soft": -6.0, "medium": 0.0, "default": 0.0}
VOLUMES |= {"loud": 3.0, "x-loud": 6.0}
LEVELS = {"reduced": -1.0, "none": 0.0, "moderate": 1.0, "strong": 2.0}
STRENGTHS = {
    "none": None,
    "x-weak": 0.0,
    "weak": 0.2,
    "medium": 0.4,
    "strong": 0.7,
    "x-strong": 1.2,
}
ALPHABETS = ("ipa", "x-sampa", "x-arpabet", "cmu-arpabet", "x-cmu-arpabet")
MOST_PHONES = 190  # characters
WOMEN_FROM = 165.0  # Hz of mean pitch
_X_SAMPA = str.maketrans('"%:@{AEIOQUV3DNSTZ4?6', "ˈˌːəæɑɛɪɔɒʊʌɜðŋʃθʒɾʔɐ", "\\_")


def _quantity(written: str, *units: str) -> tuple[bool, float, str]:
    """Whether it has a sign; its number; and its unit, in lower case."""
    found = re.fullmatch(r"([-+]?)([0-9]{1,9}\.?[0-9]*|\.[0-9]+) ?([a-z%]*)", written.lower())
    if not found or found[3] not in units:
        raise ValueError
    return bool(found[1]), float(found[1] + found[2]), found[3]


def seconds(written: str) -> float:
    _, number, unit = _quantity(written, "s", "ms")
    if number < 0:
        raise ValueError
    return number / 1000 if unit == "ms" else number


def rate(written: str, current: float) -> float:
    """A percentage is of the default rate, unless it has a sign."""
    if written in RATES:
        return RATES[written]
    signed, number, unit = _quantity(written, "%", "")
    factor = number / 100 if unit else number
    return max(current * (1 + factor) if signed else factor, 0.01)


def pitch(written: str, current: float, hertz: float) -> float:
    """Semitones from the speaker's mean, which is `hertz`."""
    if written in PITCHES:
        return PITCHES[written]
    signed, number, unit = _quantity(written, "st", "%", "hz")
    if unit == "st":
        return current + number
    now = hertz * 2 ** (min(max(current, -48), 48) / 12)
    asked = now * (1 + number / 100) if unit == "%" else now * signed + number
    return 12 * math.log2(max(asked, 1) / hertz)


def volume(written: str, current: float) -> float:
    """dB. A bare number, as in version 1.0, is a share of 100."""
    if written in VOLUMES:
        return VOLUMES[written]
    signed, number, unit = _quantity(written, "db", "%", "")
    if unit == "db":
        return current + number if current > SILENT else SILENT
    share = signed + number / 100
    return max(current * signed + 20 * math.log10(share), SILENT) if share > 0 else SILENT


def contour(written: str, current: float, hertz: float) -> tuple[tuple[float, float], ...]:
    """Shares of the length, each with the semitones to add there."""
    target = r"\(\s*([^\s,()]+)\s*,\s*([^\s,()]+)\s*\)\s*"
    if not re.fullmatch(f"(?:{target})+", written):
        raise ValueError
    points = [
        (_quantity(at, "%")[1] / 100, pitch(height, current, hertz) - current)
        for at, height in re.findall(target, written)
    ]
    return tuple(sorted(point for point in points if 0 <= point[0] <= 1))


def alphabet(written: str) -> str:
    return ALPHABETS[ALPHABETS.index(written.lower())]


def phones(written: str, alphabet: str) -> str:
    """As they are written between braces."""
    if alphabet == "x-sampa":
        written = written.replace("@`", "ɚ").replace("3`", "ɝ").translate(_X_SAMPA)
    if "arpabet" not in alphabet:
        written = "/" + re.sub(r"[\s/\[\]]", "", written).replace(":", "ː") + "/"
    if re.search("[{}|]", written) or len(written) > MOST_PHONES or not looks_like_phones(written):
        raise ValueError
    return written


def named_speaker(names: str, pitches: Mapping[str, float]) -> str | None:
    """The first of the names that is a speaker's."""
    speakers = {speaker.casefold(): speaker for speaker in pitches}
    wanted = (name.casefold().rpartition("/")[2] for name in (names, *names.split()))
    return next((speakers[name] for name in wanted if name and name in speakers), None)


def speaker(voice: Element, current: str, pitches: Mapping[str, float]) -> str:
    """By name, or else by gender and variant. Where none fits, the current one goes on."""
    if named := named_speaker(voice.get("name"), pitches):
        return named
    gender, variant = voice.get("gender").lower(), voice.get("variant")
    fitting = [
        name
        for name, hertz in pitches.items()
        if gender != ("male" if hertz >= WOMEN_FROM else "female")
    ]
    if re.fullmatch("[0-9]{1,9}", variant) and 0 < int(variant) <= len(fitting):
        return fitting[int(variant) - 1]
    return current if current in fitting or not fitting else fitting[0]
