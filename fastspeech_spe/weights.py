"""The file that voices and vocoders are kept in: safetensors, so that loading runs no code."""

import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import check_version, write_bytes

VERSION = 2  # in 1, a voice's phones were ARPAbet
KEY = "fastspeech_spe"  # one key: safetensors writes several in an order that varies
Arrays = dict[str, np.ndarray]


def encode_header(header: Mapping[str, Any]) -> str:
    return json.dumps({"version": VERSION, "mel": asdict(MEL), **header}, ensure_ascii=False)


def decode_header(source: Path, text: str) -> dict[str, Any]:
    header = json.loads(text)
    if (version := header.pop("version")) != 1:
        check_version(source, version, VERSION)
    check_mel(source, header.pop("mel"), asdict(MEL))
    return header


def check_mel(source: Path, theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> None:
    for name, value in ours.items():
        if theirs.get(name) != value:
            raise UserError(
                f"{source} was made for other mel settings: its '{name}' is {theirs.get(name)}, "
                f"and ours is {value}."
            )


def write_weights(path: Path, header: Mapping[str, Any], arrays: Arrays) -> None:
    from safetensors.numpy import save

    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    checked = {**header, "checksum": _checksum(header, arrays)}
    write_bytes(path, save(arrays, {KEY: encode_header(checked)}))


def read_weights(path: Path) -> tuple[dict[str, Any], Arrays]:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            header = decode_header(path, (file.metadata() or {})[KEY])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header.pop("checksum") != _checksum(header, arrays):
            raise ValueError("its checksum is wrong")
    except (SafetensorError, KeyError, ValueError) as error:
        raise UserError(f"{path} is damaged, or is not a file of ours ({error}).") from error
    return header, {current_name(name): array for name, array in arrays.items()}


def current_name(name: str) -> str:
    """A tensor's name. In version 1, the variance adaptor's parts lay loose in the model."""
    return re.sub(r"^model\.(?=(duration|predictors|prosody|timing)\.)", "model.variance.", name)


def _checksum(header: Mapping[str, Any], arrays: Arrays) -> int:
    total = zlib.crc32(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].data, zlib.crc32(name.encode(), total))
    return total


def prefixed(prefix: str, state: Mapping[str, Any]) -> Arrays:
    """A torch module's state dict, as arrays under `prefix`."""
    return {f"{prefix}.{name}": tensor.detach().cpu().numpy() for name, tensor in state.items()}


def state_under(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `prefixed`."""
    import torch

    return {
        name.removeprefix(f"{prefix}."): torch.as_tensor(array)
        for name, array in arrays.items()
        if name.startswith(f"{prefix}.")
    }
