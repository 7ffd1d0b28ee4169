"""Encodings from other people's code: a module with an `OUTPUT_MLPS` table of its own.

Only a caller names a file to run. A voice names its plugin in an error, and nothing else.
"""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import torch
from torch import nn

from fastspeech_spe.config import HeadConfig
from fastspeech_spe.errors import UserError
from fastspeech_spe.model.output_mlp import OUTPUT_MLPS, Hidden
from fastspeech_spe.revision import source_digest

GROUP = "fastspeech_spe.encodings"  # of entry points: ENCODING = "module"


@dataclass(frozen=True)
class Plugin:
    name: str  # a file's, without its folder; or an installed package's
    source: Path  # that file, or the package's folder
    digest: str  # of the source, when it was run
    installed: bool


PLUGINS: dict[str, Plugin] = {}  # by encoding


def load_plugin(path: str | Path) -> list[str]:
    """Run a Python file, and add the encodings of its `OUTPUT_MLPS`. Returns their names."""
    if not (path := Path(path)).is_file():
        raise UserError(f"There is no plugin at {path}. Name a Python file.")
    with _blaming(path.name, path.resolve()):
        plugin = Plugin(path.name, path.resolve(), source_digest(path), installed=False)
        # An import could take the cached bytecode of a file that was edited a moment ago.
        module = ModuleType(f"fastspeech_spe_plugin_{plugin.digest}")
        module.__file__, sys.modules[module.__name__] = str(plugin.source), module
        exec(compile(path.read_bytes(), plugin.source, "exec", dont_inherit=True), vars(module))
    return _add(module, plugin)


def encoding_names() -> list[str]:
    return list(OUTPUT_MLPS | _installed())


def require_encoding(name: str, plugin: str = "") -> None:
    """Have `name` in OUTPUT_MLPS, or say what is lacking. `plugin` is where a voice had it from."""
    if name not in OUTPUT_MLPS and name in _installed():
        _import(_installed()[name])
    if name in OUTPUT_MLPS:
        return
    if plugin:
        raise UserError(
            f"The encoding {name!r} comes from the plugin {plugin!r}. A plugin is code, so a voice "
            "never runs one. If you trust it, add --plugin and its path (in Python, call "
            "load_plugin), or install it if it is a package."
        )
    raise UserError(
        f"Setting 'encoding' must be one of {', '.join(encoding_names())}, not {name!r}. "
        "--plugin FILE adds your own."
    )


@cache
def _installed() -> dict[str, str]:
    """Each encoding's module. Nothing is imported to list them."""
    return {point.name: point.module for point in entry_points(group=GROUP)}


def _import(name: str) -> None:
    top = name.partition(".")[0]
    with _blaming(top):
        module, package = import_module(name), sys.modules[top]
    source = Path(next(iter(getattr(package, "__path__", [package.__file__]))))
    _add(module, Plugin(top, source, source_digest(source), installed=True))


def _add(module: ModuleType, plugin: Plugin) -> list[str]:
    table = getattr(module, "OUTPUT_MLPS", None)
    if not isinstance(table, dict) or not table or table is OUTPUT_MLPS:
        raise UserError(
            f"The plugin {plugin.name} must have a table of its own, such as "
            'OUTPUT_MLPS = {"mine": lambda width, head: (nn.Linear(width, 64), 64)}.'
        )
    for name in table:
        if not (isinstance(name, str) and name.replace("-", "_").isidentifier()):
            raise UserError(f"The plugin {plugin.name} must name an encoding by a word: {name!r}.")
        owner = PLUGINS.get(name)
        if name in OUTPUT_MLPS and (owner is None or owner.source != plugin.source):
            taken = f"comes from {owner.source}" if owner else "is built in"
            raise UserError(f"The plugin {plugin.name} must rename '{name}', which {taken}.")
    for name, build in table.items():
        OUTPUT_MLPS[name], PLUGINS[name] = partial(_tried, plugin, build), plugin
    return list(table)


def _tried(
    plugin: Plugin, build: Callable[[int, HeadConfig], Hidden], width: int, head: HeadConfig
) -> Hidden:
    """What `build` gives, run once, so that a fault in it is named before any training."""
    with _blaming(plugin.name, plugin.source), torch.no_grad():
        match build(width, head):
            case (nn.Module() as module, int(units)):
                shape = tuple(module.eval()(torch.zeros(3, width)).shape)
            case _:
                raise TypeError("an encoding must return a torch module, and its output's width")
        if shape != (3, units):
            raise ValueError(f"its module gives {shape} for {(3, width)}, not {(3, units)}")
    return module.train(), units


@contextmanager
def _blaming(name: str, source: Path | None = None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if source and Path(f.filename).is_relative_to(source)]
        place = f" at line {own[-1].lineno} of {Path(own[-1].filename).name}" if own else ""
        fault = f"{type(error).__name__}: {error}"
        raise UserError(f"The plugin {name} failed{place}. {fault}") from error
