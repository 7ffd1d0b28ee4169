"""A voice's graph with Piper's inputs and output."""

import numpy as np
import torch
from torch import Tensor, nn

from fastspeech_spe.config import MEL
from fastspeech_spe.export.espeak_input import IDS, EspeakInput
from fastspeech_spe.export.graph import folded, onnx, trace
from fastspeech_spe.tokens import PAUSES
from fastspeech_spe.voice.info import VoiceInfo
from fastspeech_spe.voice.onnx_engine import INPUTS
from fastspeech_spe.voice.takes import BREAKS

LENGTH_SCALES = (0.05, 10.0)  # 0 would divide by zero, and a huge one fill the memory
LONGEST_PIECE = 140  # tokens: about as many as our own front end speaks at once
COMMA_WORTH = 50  # a cut moves so many tokens to fall on a comma

# In ONNX's text form. The three traced graphs go where the comments say, under those prefixes.
FRAME = """
<ir_version: 8, opset_import: ["": 18]>
piper () => (float[1, 1, 1, samples] output)
<float[0] nothing = {}, bool begin = {1}, int64[4] output_shape = {1, 1, 1, -1}> {
    # front_
    unused, speech = Loop ("", begin, front_tokens, nothing) <body = each_piece (
        int64 count, bool going, int64[n] piece_unspoken, float[m] spoken
    ) => (bool piece_more, int64[k] piece_later, float[l] joined) {
        piece_length_scale = Identity (front_length_scale)
        # piece_
        voice_tokens = Identity (piece_tokens)
        voice_speed = Identity (piece_speed)
        voice_speaker = Identity (front_speaker)
        # voice_
        audio = Mul (voice_audio, piece_gain)
        silence = ConstantOfShape (piece_silence)
        joined = Concat <axis = 0> (spoken, audio, silence)
    }>
    output = Reshape (speech, output_shape)
}
"""


class Front(nn.Module):
    """Piper's inputs as tokens, a speaker and a length scale. Its noise scales go unused."""

    def __init__(self, info: VoiceInfo) -> None:
        super().__init__()
        self.tokens = EspeakInput(info)

    def forward(
        self, ids: Tensor, lengths: Tensor, scales: Tensor, sid: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        ids = torch.where(torch.arange(ids.shape[1]) < lengths, ids[0], IDS["_"])
        speaker = torch.tensor(0) if sid is None else sid[0]
        return self.tokens(ids), speaker, scales[1].clamp(*LENGTH_SCALES)


class Piece(nn.Module):
    """What to speak next. Piper gives a sentence whole, and a voice slurs a very long one."""

    OUTPUTS = ("tokens", "later", "more", "speed", "gain", "silence")

    def __init__(self) -> None:
        super().__init__()
        self.break_frames = torch.tensor(
            [BREAKS.get(t, 0) / MEL.frame_seconds for t in (*PAUSES, "")]
        )

    def forward(self, unspoken: Tensor, length_scale: Tensor) -> tuple[Tensor, ...]:
        """`unspoken`, `tokens` and `later` all begin with the start token."""
        place, kind = torch.arange(unspoken.shape[0]).float(), unspoken.clamp(max=len(PAUSES))
        length = place.max()
        even = length / (length / LONGEST_PIECE).ceil()
        is_pause, is_comma = (kind < len(PAUSES)) & (place > 0), kind == PAUSES.index(",")
        is_end = is_pause & ((kind > PAUSES.index(",")) | (place == length))
        fitness = LONGEST_PIECE * is_pause.float() + COMMA_WORTH * is_comma.float()
        fitness = fitness - (place - even).abs()
        fitness = torch.where(is_end, -place + 4 * LONGEST_PIECE, fitness)  # the first end is best
        last = torch.where(place <= LONGEST_PIECE, fitness, -torch.inf).argmax(0, keepdim=True)
        tokens, later = unspoken[place <= last], unspoken[(place > last) | (place == 0)]
        # Piper raises each sentence to full scale, so one with no phones must be all zeros.
        gain = (tokens >= len(PAUSES)).sum().clamp(max=1).float()
        silence = (self.break_frames[kind[last]] * length_scale).round().long() * MEL.hop
        return tokens, later, last[0] < length, 1 / length_scale, gain, silence


def piper_graph(voice: onnx.ModelProto, info: VoiceInfo) -> onnx.ModelProto:
    """`voice` is the graph from our tokens to samples."""
    inputs = {
        "input": torch.tensor([[IDS[symbol] for symbol in "^_h_a_ɪ_$"]]),
        "input_lengths": torch.tensor([9]),
        "scales": torch.ones(3),
    }
    if len(info.speakers) > 1:  # Piper gives it only then
        inputs["sid"] = torch.tensor([0])
    passed = [f"front_{name}" for name in ("tokens", "speaker", "length_scale")]
    front = trace(Front(info), inputs, {"input": {1: "phonemes"}}, passed).graph
    inputs = {"unspoken": torch.arange(9), "length_scale": torch.tensor(1.0)}
    piece = trace(Piece(), inputs, {"unspoken": {0: "unspoken"}}, Piece.OUTPUTS).graph

    model = onnx.parser.parse_model(FRAME)
    body = model.graph.node[0].attribute[0].g
    _insert(_neutral(onnx.compose.add_prefix_graph(voice.graph, "voice_")), body, 4)
    _insert(onnx.compose.add_prefix_graph(piece, "piece_"), body, 1)
    _insert(front, model.graph, 0)
    model.graph.input.extend(front.input)
    # Inside a loop, old runtimes warn of each constant that they optimize away.
    model.graph.initializer.extend(body.initializer)
    body.ClearField("initializer")
    return model


def _neutral(voice: onnx.GraphProto) -> onnx.GraphProto:
    """Fix the inputs that Piper lacks, and fold: its C++ program would do so at every sentence."""
    for name in ("pitch", "energy", "seed"):
        zero = np.zeros((), INPUTS[name])
        voice.initializer.append(onnx.numpy_helper.from_array(zero, f"voice_{name}"))
    voice.ClearField("input")  # so `edits` keeps its default
    return folded(voice)


def _insert(part: onnx.GraphProto, whole: onnx.GraphProto, place: int) -> None:
    for offset, node in enumerate(part.node):
        whole.node.insert(place + offset, node)
    whole.initializer.extend(part.initializer)
