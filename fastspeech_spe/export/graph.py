"""A torch module as an ONNX graph."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from fastspeech_spe.errors import needs_extra
from fastspeech_spe.voice.onnx_engine import open_session

with needs_extra("onnx"):
    import onnx as onnx
    import onnxscript.optimizer

# The newest that ONNX Runtime 1.14 reads. Piper's C++ program has that one built in.
OPSET, IR_VERSION = 18, 8

Nodes = list[onnx.NodeProto]
Values = Sequence[onnx.ValueInfoProto]


def trace(
    module: nn.Module,
    inputs: Mapping[str, Tensor],
    free: Mapping[str, dict[int, str]],
    outputs: Sequence[str],
) -> onnx.ModelProto:
    """`free` names the axes of `inputs` that may have any length.

    Each weight stays as it is, under its name in the state dict.
    """
    with _quiet():
        program: Any = torch.onnx.export(
            module,
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=tuple(map(free.get, inputs)),
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
        graph, names = program.model.graph, module.state_dict().keys()
        weights = {v: v.const_value for name, v in graph.initializers.items() if name in names}
        for value in weights:  # as inputs, the optimizer can neither fold nor merge them
            graph.initializers.pop(value.name).const_value = None
            graph.inputs.append(value)
        onnxscript.optimizer.optimize(program.model, num_iterations=1)
    for value, tensor in weights.items():
        graph.inputs.remove(value)
        value.const_value = tensor
        if value.uses():
            graph.register_initializer(value)
    model = program.model_proto
    model.ir_version = IR_VERSION
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # stack traces, with the paths of this machine
    graph.ClearField("value_info")
    return model


def split_fixed(graph: onnx.GraphProto) -> tuple[Nodes, Nodes, list[str]]:
    """The nodes that no input affects; the others; and the values that pass between them."""
    fixed = {"", *(t.name for t in graph.initializer)} - {value.name for value in graph.input}
    once: Nodes = []
    each_time: Nodes = []
    for node in graph.node:
        is_fixed = fixed.issuperset(node.input)
        (once if is_fixed else each_time).append(node)
        fixed.update(node.output if is_fixed else ())
    made = {name for node in once for name in node.output}
    return once, each_time, sorted(made & _read_by(each_time))


def part_of(
    graph: onnx.GraphProto, nodes: Nodes, inputs: Values, outputs: Values
) -> onnx.ModelProto:
    """With those of the graph's initializers that it needs."""
    needed = _read_by(nodes) - {name for node in nodes for name in node.output}
    kept = [tensor for tensor in graph.initializer if tensor.name in needed]
    part = onnx.helper.make_graph(nodes, graph.name, inputs, outputs, kept)
    opset = onnx.helper.make_opsetid("", OPSET)
    return onnx.helper.make_model(part, opset_imports=[opset], ir_version=IR_VERSION)


def folded(graph: onnx.GraphProto) -> onnx.GraphProto:
    """With all that no input affects worked out."""
    once, each_time, passed = split_fixed(graph)
    constants = part_of(graph, once, [], [onnx.ValueInfoProto(name=name) for name in passed])
    arrays = open_session(constants.SerializeToString(), optimize=False).run(passed, {})
    rest = part_of(graph, each_time, graph.input, graph.output).graph
    rest.initializer.extend(map(onnx.numpy_helper.from_array, arrays, passed))
    return rest


def _read_by(nodes: Nodes) -> set[str]:
    return {name for node in nodes for name in node.input}


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter's warnings are about its own insides."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
