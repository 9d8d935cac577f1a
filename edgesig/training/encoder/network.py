"""The encoder: a few small causal networks side by side, whose codes are joined."""

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

# Each member's layers, as dilations; 0 is a layer that sees one frame alone. Context helps against slow
# forgers but carries poorly to other corpora, so the members differ in how much they get.
MEMBERS = ((0, 0), (1, 2, 4), (1, 2, 4))
KERNEL = 3
MEMORY = (KERNEL - 1) * max(map(sum, MEMBERS))  # earlier frames that a code depends on
WIDTH = 32
CODE_SIZE = 16
DROPOUT = 0.1


class Member(nn.Module):
    def __init__(self, features: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.unseen = MEMORY - (KERNEL - 1) * sum(dilations)
        self.layers = nn.ModuleList(
            nn.Conv1d(WIDTH if depth else features, WIDTH, KERNEL if dilation else 1, dilation=dilation or 1)
            for depth, dilation in enumerate(dilations)
        )
        self.dilations = dilations
        self.output = nn.Conv1d(WIDTH, CODE_SIZE, 1)

    def forward(self, window: Tensor) -> Tensor:
        hidden = window[:, self.unseen :]
        for depth, layer in enumerate(self.layers):
            found = torch.relu(layer(hidden))
            hidden = found + hidden[:, -found.shape[1] :] if depth else found
        return nn.functional.normalize(
            self.output(nn.functional.dropout(hidden, DROPOUT, self.training)), dim=0
        )


class Network(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.features = features
        self._members = [Member(features, dilations) for dilations in MEMBERS]
        self.members = nn.ModuleList(self._members)

    def forward(self, frames: Tensor) -> Tensor:
        """(MEMORY + n, features) to (n, members, CODE_SIZE); each member's code has unit length."""
        return torch.stack([member(frames.T).T for member in self._members], dim=1)

    def to_onnx(self) -> bytes:
        """The graph that `matching.encoder` runs: (frames, state) to (codes, next_state)."""
        graph = _Graph()
        window = graph.node("Concat", "state", "frames", axis=0)
        graph.tail(window, -MEMORY, axis=0, name="next_state")
        window = graph.node("Unsqueeze", graph.node("Transpose", window), np.array([0]))
        joined = graph.node("Concat", *(graph.member(member, window) for member in self._members), axis=1)
        codes = graph.node("Transpose", graph.node("Squeeze", joined, np.array([0])))
        graph.node("Mul", codes, np.array(len(MEMBERS) ** -0.5, dtype=np.float32), name="codes")

        shapes: dict[str, list[int | str]] = {
            "frames": ["n", self.features],
            "state": [MEMORY, self.features],
        }
        shapes |= {"codes": ["n", len(MEMBERS) * CODE_SIZE], "next_state": [MEMORY, self.features]}
        ends = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()
        ]
        whole = helper.make_graph(graph.nodes, "encoder", ends[:2], ends[2:], graph.constants)
        model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return bytes(model.SerializeToString())


class _Graph:
    """Written node by node, as torch's own exporter needs further packages and leaves paths in the file."""

    def __init__(self) -> None:
        self.nodes: list[object] = []
        self.constants: list[object] = []

    def node(self, kind: str, *inputs: str | np.ndarray, name: str = "", **attributes: object) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def tail(self, value: str, start: int, axis: int, name: str = "") -> str:
        return self.node("Slice", value, np.array([start]), np.array([2**31]), np.array([axis]), name=name)

    def member(self, member: Member, window: str) -> str:
        hidden = self.tail(window, member.unseen, axis=2)
        for depth, (layer, dilation) in enumerate(zip(member.layers, member.dilations, strict=True)):
            found = self.node("Relu", self._convolve(layer, hidden))
            hidden = (
                self.node("Add", found, self.tail(hidden, (KERNEL - 1) * dilation, axis=2))
                if depth
                else found
            )
        return self.node("LpNormalization", self._convolve(member.output, hidden), axis=1)

    def _convolve(self, layer: nn.Module, value: str) -> str:
        weights = (parameter.detach().cpu().numpy() for parameter in layer.parameters())
        return self.node("Conv", value, *weights, dilations=layer.dilation)

    def _constant(self, value: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name
