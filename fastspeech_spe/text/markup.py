"""What a text can ask for: `{HH AH0 L OW1}`, `{Nguyen|W IH1 N}` and `[pause 1.5s]`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from fastspeech_spe.errors import UserError
from fastspeech_spe.text.draft import Draft, compiled
from fastspeech_spe.text.notation import IPA_ONLY, looks_like_phones
from fastspeech_spe.tokens import Tokens

DEFAULT_PAUSE, LONGEST_PAUSE = 0.5, 60.0  # seconds

LONGEST_MARKUP = 283  # characters that the pattern can match
MARKUP = (
    r"(?i:\{(?:(?P<label>[^{}|]{1,80})\|)?(?P<phones>[^{}|]{1,200})\}"
    r"|(?:\[ ?pause|<break)(?:[\s:=]{1,3}(?:time=)?[\"']?(?P<length>-?[\d.,]{1,12})\s?"
    r"(?P<unit>[a-z]{0,12})[\"']?)?\s?/?[\]>])"
)
# As dictionaries write it, and with a letter that only the IPA has: /ˈlʌndən/ or [paʁi].
TRANSCRIPTION = (
    rf"(?<![\w/\]])[/\[](?=[^][/\s]{{0,79}}{IPA_ONLY})"
    r"(?P<ipa>[^][/\d\n]{1,80})(?<! )[/\]](?!\w)"
)


@dataclass(frozen=True)
class Given:
    """A word whose phones were given, or a pause."""

    text: str = ""
    tokens: Tokens = ()
    pause: float = 0.0


def _is_text(match: re.Match[str]) -> bool:
    """Braces around anything but phones are ordinary punctuation."""
    return bool(match["phones"]) and not looks_like_phones(match["phones"].strip())


def parse_markup(match: re.Match[str], given: Callable[[str, str], Tokens]) -> Given | None:
    """`given` is the phonemizer's."""
    if ipa := match["ipa"]:
        try:
            return Given(ipa, given(f"/{ipa}/", ipa))
        except UserError:  # nobody asked for phones, so it may be read as text
            return None
    if _is_text(match):
        return None
    if match["phones"]:
        phones, label = match["phones"].strip(), " ".join((match["label"] or "").split())
        tokens = given(phones, label or phones)
        return Given((label or "-".join(tokens)).lower(), tokens)
    return Given(pause=pause_seconds(match))


def pause_seconds(match: re.Match[str]) -> float:
    if not match["length"]:
        return DEFAULT_PAUSE
    units = {"(s|secs?|seconds?)?": 1, "ms|milliseconds?": 1e-3, "m|mins?|minutes?": 60}
    scales = [scale for names, scale in units.items() if re.fullmatch(names, match["unit"].lower())]
    length = re.sub(r",(?=\d{3})", "", match["length"]).replace(",", ".")
    if not scales or not re.fullmatch(r"\d+\.?\d*|\.\d+", length):
        raise UserError(f"Write a pause like [pause 1.5s] or [pause 300ms], not {match[0]}.")
    return float(length) * scales[0]


def shown(text: str) -> str:
    """Without its pauses, and with words in place of the phones that they label."""

    def show(match: re.Match[str]) -> str:
        return match[0] if _is_text(match) else match["label"] or match["phones"] or ""

    return compiled(MARKUP).sub(show, text) if re.search(r"[{\[<]", text) else text


def escaped(text: str) -> str:
    """As long as `text`, and asking for nothing."""
    if not re.search(r"[{\[<]", text):
        return text
    return compiled(rf"(?={MARKUP}).").sub(" ", text)


def remove_markup(draft: Draft) -> None:
    """Leave no pauses or phones; a word that labels phones stays."""
    if re.search(r"[{\[<]", draft.text):
        draft.sub(MARKUP, lambda match: match[0] if _is_text(match) else match["label"] or " ")
