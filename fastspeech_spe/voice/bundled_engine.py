"""The bundled voice in ONNX Runtime, from its safetensors file and two graphs without weights.

They are the two halves of what `export` writes. UNPACK runs once, and does all that depends on the
weights alone; SPEAK takes its results as further inputs. ONNX Runtime's own folding of constants
would do the same in twice the time and memory.
"""

import json
from pathlib import Path
from typing import Any

from fastspeech_spe.errors import UserError
from fastspeech_spe.voice.info import VoiceInfo
from fastspeech_spe.voice.onnx_engine import OnnxEngine, open_session
from fastspeech_spe.weights import read_weights

UNPACK, SPEAK = "voice.unpack.onnx", "voice.speak.onnx"  # written by data/make_graphs.py
STORED = "stored:"  # begins the names of UNPACK's inputs


def made_for(header: dict[str, Any]) -> str:
    """What of a voice's header is built into its graphs."""
    shape = [header["config"], header.get("vocoder"), len(header["inventory"])]
    return json.dumps([*shape, header["statistics"]], sort_keys=True)


class BundledEngine(OnnxEngine):
    def __init__(self, path: Path) -> None:
        header, arrays = read_weights(path)
        self.path, self.info, self.takes_edits = path, VoiceInfo.from_header(path, header), True
        with self._or_damaged():
            self.session = self._session()
            if self.session.get_modelmeta().graph_description != made_for(header):
                raise UserError(
                    f"The graphs beside {path} are another voice's. Run: python data/make_graphs.py"
                )
            # Further threads would spin on after it, in the way of the first sentence.
            unpack = open_session(path.with_name(UNPACK), optimize=False, threads=1)
            names = [value.name for value in unpack.get_outputs()]
            stored = {i.name: arrays[i.name.removeprefix(STORED)] for i in unpack.get_inputs()}
            self.constants = dict(zip(names, unpack.run(names, stored), strict=True))

    def _session(self, threads: int = 0) -> Any:
        return open_session(self.path.with_name(SPEAK), optimize=False, threads=threads)
