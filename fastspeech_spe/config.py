"""Typed settings. The defaults are the `base` preset; `configs/*.yaml` hold what differs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from difflib import get_close_matches
from enum import Flag, auto
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from fastspeech_spe.errors import UserError
from fastspeech_spe.files import bundled, read_text

PRESETS = ("small", "base", "paper")


@dataclass(frozen=True)
class MelSettings:
    """HiFi-GAN's mel. It is fixed; stored files carry it so that a mismatch can be named."""

    sample_rate: int = 22050
    n_fft: int = 1024  # also the Hann window's length
    hop: int = 256
    bands: int = 80
    fmin: int = 0
    fmax: int = 8000
    floor: float = 1e-5

    @property
    def padding(self) -> int:
        return (self.n_fft - self.hop) // 2

    @property
    def frame_seconds(self) -> float:
        return self.hop / self.sample_rate


MEL = MelSettings()
# Clips are trained at a peak of 0.95. Speech leaves at this share of that level, which leaves room
# for a vocoder's overshoot.
HEADROOM = 0.7


class Role(Flag):
    """What a setting is to voices, runs and comparisons."""

    NONE = 0
    SHAPES = auto()  # the weights depend on it: a voice stores it, and --init fixes it
    SHARED = auto()  # all arms of a comparison have the same value
    MAY_CHANGE = auto()  # when a run is resumed
    INCIDENTAL = auto()  # it says where or how fast a run is made, not what the run is


SHAPES, SHARED, MAY_CHANGE = Role.SHAPES, Role.SHARED, Role.MAY_CHANGE
INCIDENTAL = Role.INCIDENTAL | MAY_CHANGE


def setting(
    default: Any,
    low: float = -math.inf,
    high: float = math.inf,
    role: Role = Role.NONE,
    unstored: Any = None,
) -> Any:
    """`unstored` is its value in a file that was stored before it existed, if not the default."""
    unstored = default if unstored is None else unstored
    return field(
        default=default, metadata={"range": (low, high), "role": role, "unstored": unstored}
    )


@dataclass(frozen=True)
class DataConfig:
    tokens: Literal["phones", "characters"] = setting("phones", role=SHAPES | SHARED)
    # Or "english", one of espeak-ng's codes, or "other" for no reading rules.
    language: str = setting("auto", role=SHARED)
    # A file of pronunciations that win over the dictionary's. What it says is part of the corpus.
    lexicon: str = setting("", role=SHARED | INCIDENTAL)
    columns: str = setting("", role=SHARED | INCIDENTAL)  # of a list, such as "id,text,speaker"

    def __post_init__(self) -> None:
        language = self.language.lower().replace("_", "-")
        object.__setattr__(self, "language", "english" if language in ("en", "en-us") else language)


@dataclass(frozen=True)
class ModelConfig:
    width: int = setting(256, 2, role=SHAPES)
    inner: int = setting(1024, 1, role=SHAPES)
    heads: int = setting(2, 1, role=SHAPES)
    kernel: int = setting(9, 1, role=SHAPES)  # of a block's first convolution; its second has 1
    encoder_blocks: int = setting(4, 1, role=SHAPES)
    decoder_blocks: int = setting(4, 1, role=SHAPES)
    decoder_attention: bool = setting(True, role=SHAPES)
    timing: bool = setting(True, role=SHAPES)  # tell the decoder how far through its token it is
    norm: Literal["pre", "post"] = setting("pre", role=SHAPES)
    dropout: float = setting(0.1, 0, 0.9)  # in the encoder and the predictors
    decoder_dropout: float = setting(0.1, 0, 0.9)
    predictor_width: int = setting(256, 1, role=SHAPES)
    pitch: bool = setting(True, role=SHAPES)
    energy: bool = setting(True, role=SHAPES)
    # With `pitch`: F0 and voicing for each frame, for the decoder and the vocoder.
    contour: bool = setting(True, role=SHAPES, unstored=False)


@dataclass(frozen=True)
class HeadConfig:
    """The output MLP. `pe` and `spe` read every setting here alike."""

    octaves: int = setting(5, 1, 30, SHAPES)
    base: float = setting(0.125, 1e-9, role=SHAPES)
    keep_input: bool = setting(True, role=SHAPES)
    project: int = setting(0, 0, role=SHAPES)  # encode a learned projection of x; 0: all of x
    learn_scale: bool = setting(False, role=SHAPES)  # a learned factor on each encoded dimension
    init_scale: float = setting(1.0, 0)  # the hidden layer's initial weights, times PyTorch's
    linear_path: bool = setting(False, role=SHAPES)  # a linear layer beside the hidden one
    opening: float = setting(0.0, 0, 1)  # share of the run over which the octaves fade in


@dataclass(frozen=True)
class TrainConfig:
    # The length of a run: steps if set, else minutes if set, else epochs.
    steps: int = setting(0, 0, role=SHARED | MAY_CHANGE)
    minutes: float = setting(0.0, 0, role=SHARED | MAY_CHANGE)
    epochs: float = setting(200.0, 1e-9, role=SHARED | MAY_CHANGE)
    batch_frames: int = setting(18432, 64, role=SHARED | MAY_CHANGE)
    loss: Literal["l1", "mse"] = setting("l1")
    optimizer: Literal["muon", "adam"] = setting("muon")
    rate: float = setting(1e-3, 0)
    head_rate: float = setting(1.0, 0)  # the output MLP's rate, as a multiple of `rate`
    weight_decay: float = setting(0.01, 0)
    warmup: int = setting(500, 1)
    schedule: Literal["linear", "inverse_sqrt"] = setting("linear")
    validations: int = setting(20, 1, role=SHARED | MAY_CHANGE)  # in a whole run
    checkpoint_seconds: float = setting(120.0, 0, role=INCIDENTAL)
    device: str = setting("auto", role=SHARED | INCIDENTAL)
    precision: Literal["auto", "fp32", "bf16", "fp16"] = setting("auto", role=MAY_CHANGE)
    compile: Literal["auto", "always", "never"] = setting("auto", role=INCIDENTAL)


@dataclass(frozen=True)
class VocoderConfig:
    adapt: float = setting(0.1, 0, 0.9, SHARED | MAY_CHANGE)  # its share of a voice's run
    postfilter: bool = setting(True, role=SHARED | MAY_CHANGE, unstored=False)  # even unadapted
    width: int = setting(192, 1, role=SHARED)  # this and `blocks` shape a new vocoder
    blocks: int = setting(8, 2, role=SHARED)
    # The discriminators' width; 0 trains without them.
    discriminator: int = setting(64, 0, role=SHARED, unstored=0)
    batch_frames: int = setting(1536, 64, role=SHARED | MAY_CHANGE)
    rate: float = setting(2e-3, 0, role=SHARED)


@dataclass(frozen=True)
class Config:
    encoding: str = setting("spe", role=SHAPES)
    seed: int = setting(0, 0, 2**32 - 1, SHARED)
    data: DataConfig = DataConfig()
    model: ModelConfig = ModelConfig()
    head: HeadConfig = HeadConfig()
    train: TrainConfig = TrainConfig()
    vocoder: VocoderConfig = VocoderConfig()
    # Not settings, but where they came from: the preset, unless the machine chose it, and the
    # names of those that were given beyond it.
    preset: str = field(default="", compare=False)
    given: frozenset[str] = field(default=frozenset(), compare=False)

    def flat(self, role: Role = Role.NONE) -> dict[str, Any]:
        """Every setting, or those that have `role`, under its dotted name."""
        return {name: value for name, spec, value in _walk(self) if role in spec["role"]}

    def nested(self) -> dict[str, Any]:
        return {name: v for name, v in asdict(self).items() if name not in ("preset", "given")}

    @staticmethod
    def stored(settings: Mapping[str, Any], role: Role = Role.NONE) -> "Config":
        """From a file of ours. Only settings that have `role` are read."""
        known = {name: s["unstored"] for name, s, _ in _walk(Config()) if role in s["role"]}
        found = {name: value for name, value in _flatten(settings) if name in known}
        return Config().with_settings(known | found)

    def asked(self) -> dict[str, Any]:
        """The settings that the user chose, and no preset did."""
        usual = load_config(self.preset).flat() if self.preset else self.flat()
        return {k: v for k, v in self.flat().items() if k in self.given or v != usual[k]}

    def with_settings(self, settings: Mapping[str, Any]) -> "Config":
        """A copy with nested or dotted `settings` applied, each checked."""
        config, known, given = self, self.flat(), dict(_flatten(settings))
        if given.keys() & {"train.minutes", "train.epochs"}:  # a new length replaces the old one
            given = {"train.steps": 0, "train.minutes": 0} | given
        for name, value in given.items():
            if name not in known:
                close = [key for key in known if key.endswith(f".{name}")]
                close = close or get_close_matches(name, known, 1)
                hint = f"Did you mean '{close[0]}'?" if close else f"Known: {', '.join(known)}."
                raise UserError(f"Unknown setting '{name}'. {hint}")
            config = _assign(config, name.split("."), value, name)
        if config.model.width % (2 * config.model.heads):
            raise UserError("Setting 'model.width' must be a multiple of twice 'model.heads'.")
        if config.model.kernel % 2 == 0:
            raise UserError("Setting 'model.kernel' must be odd.")
        return replace(config, given=self.given | given.keys())


def _walk(section: Any, prefix: str = "") -> Iterator[tuple[str, Mapping[str, Any], Any]]:
    """Each setting's dotted name, what `setting` says of it, and its value."""
    for item in fields(section):
        if is_dataclass(value := getattr(section, item.name)):
            yield from _walk(value, f"{item.name}.")
        elif item.metadata:
            yield prefix + item.name, item.metadata, value


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _assign(section: Any, path: list[str], value: Any, name: str) -> Any:
    current = getattr(section, path[0])
    if is_dataclass(current):
        return replace(section, **{path[0]: _assign(current, path[1:], value, name)})
    spec = next(item for item in fields(section) if item.name == path[0])
    return replace(section, **{path[0]: _checked(name, value, spec.type, spec.metadata)})


def _checked(name: str, value: Any, kind: Any, limits: Mapping[str, Any]) -> Any:
    """`value` as `kind`. Text, which is what `--set` and YAML give, is converted."""
    text = str(value).strip()
    if get_origin(kind) is Literal:
        if text in get_args(kind):
            return text
        wanted = f"one of {', '.join(get_args(kind))}"
    elif kind is bool:
        if text.lower() in ("true", "yes", "on", "false", "no", "off"):
            return text.lower() in ("true", "yes", "on")
        wanted = "true or false"
    elif kind is str:
        if isinstance(value, str | Path):
            return text
        wanted = "text"
    else:
        low, high = limits["range"]
        wanted = "a whole number" if kind is int else "a number"
        wanted += f" of at least {low:g}" if high == math.inf else f" from {low:g} to {high:g}"
        try:
            if low <= kind(text) <= high and math.isfinite(kind(text)):
                return kind(text)
        except (ValueError, OverflowError):
            pass
    raise UserError(f"Setting '{name}' must be {wanted}, not {value!r}.")


def parse_overrides(pairs: Sequence[str]) -> dict[str, str]:
    """`key=value` texts, as `--set` takes them."""
    for pair in pairs:
        if "=" not in pair:
            raise UserError(f"Write a setting as key=value, not '{pair}'.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}


def load_config(
    source: str | Path | None = "small",
    settings: Mapping[str, Any] | None = None,
    default: str = "small",
) -> Config:
    """A preset or a YAML file, then `settings`.

    A file builds on the preset that its `preset:` line names. Where none is named, it is `default`.
    """
    if source is None or source in PRESETS:
        written = {"preset": source} if source else {}
    elif Path(source).is_file():
        written = _read_yaml(Path(source))
    else:
        raise UserError(f"Config '{source}' is neither a file nor one of {', '.join(PRESETS)}.")
    if (preset := written.pop("preset", "")) not in ("", *PRESETS):
        raise UserError(f"{source}: 'preset' must be one of {', '.join(PRESETS)}.")
    config = Config().with_settings(_read_yaml(bundled(f"configs/{preset or default}.yaml")))
    try:
        config = replace(config, preset=preset, given=frozenset()).with_settings(written)
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
    return config.with_settings(settings or {})


def _read_yaml(path: Path) -> dict[str, Any]:
    import yaml

    try:
        # BaseLoader leaves values as text, so that 1e-3 and 010 mean what they do after --set.
        settings = yaml.load(read_text(path), yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(settings, dict):
        raise UserError(f"{path} must hold lines like 'encoding: spe'.")
    return settings
