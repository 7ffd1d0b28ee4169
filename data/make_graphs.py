"""Make the bundled voice's ONNX graphs, which hold no weights.

    python data/make_graphs.py

Run it after a change to data/weights/voice.safetensors, or to the code between tokens and samples.
`voice/bundled_engine.py` says what the two graphs are.
"""

import numpy as np
import onnx
from onnx import helper

from fastspeech_spe.export import voice_graph
from fastspeech_spe.export.graph import part_of, split_fixed
from fastspeech_spe.files import write_bytes
from fastspeech_spe.voice.bundled_engine import SPEAK, STORED, UNPACK, made_for
from fastspeech_spe.voice.onnx_engine import open_session
from fastspeech_spe.voice.torch_engine import TorchEngine
from fastspeech_spe.voice.voice import voice_path
from fastspeech_spe.weights import read_weights

FLOAT = onnx.TensorProto.FLOAT


def described(name: str, array: np.ndarray) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, kind, array.shape)


def main() -> None:
    path = voice_path(None)
    engine, (header, arrays) = TorchEngine(path), read_weights(path)
    assert engine.has_own_vocoder, "the graphs take their weights from one file"
    graph = voice_graph(engine).graph
    once, each_time, passed = split_fixed(graph)
    feed = {}
    for tensor in list(graph.initializer):
        if (key := tensor.name.replace("source_filter.", "vocoder.", 1)) in arrays:
            feed[STORED + key] = arrays[key]
            once.insert(0, helper.make_node("Cast", [STORED + key], [tensor.name], to=FLOAT))
            passed += [tensor.name] * any(tensor.name in node.input for node in each_time)
            graph.initializer.remove(tensor)

    stored = [described(*item) for item in feed.items()]
    unpack = part_of(graph, once, stored, [onnx.ValueInfoProto(name=name) for name in passed])
    results = open_session(unpack.SerializeToString()).run(passed, feed)
    constants = list(map(described, passed, results))
    speak = part_of(graph, each_time, [*graph.input, *constants], graph.output)
    speak.graph.doc_string = made_for(header)
    write_bytes(path.with_name(UNPACK), part_of(graph, once, stored, constants).SerializeToString())
    write_bytes(path.with_name(SPEAK), speak.SerializeToString())


if __name__ == "__main__":
    main()
