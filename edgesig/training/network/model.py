"""The network: a logit for each frame of residuals, averaged over the signature."""

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from edgesig.ink.samples import Array

WIDTH = 32
REACH = 2  # frames on each side


class Network(nn.Module):
    def __init__(self, mean: Array, deviation: Array) -> None:
        super().__init__()
        self._mean, self._deviation = mean, deviation
        self.entry = nn.Linear(len(mean), WIDTH)
        self.context = nn.Conv1d(WIDTH, WIDTH, 2 * REACH + 1, padding=REACH)
        self.output = nn.Linear(WIDTH, 1)
        self.shortcut = nn.Linear(len(mean), 1)

    def forward(self, residuals: Tensor) -> Tensor:
        """(frames, inputs) to (frames,)."""
        inputs = (residuals - residuals.new_tensor(self._mean)) / residuals.new_tensor(self._deviation)
        hidden = torch.relu(self.entry(inputs))
        hidden = hidden + torch.relu(self.context(hidden.T).T)
        logits: Tensor = (self.output(hidden) + self.shortcut(inputs))[:, 0]
        return logits

    def to_onnx(self) -> bytes:
        """Written node by node, as torch's exporter needs further packages and leaves paths in the file."""
        graph = _Graph()
        inputs = graph.node("Div", graph.node("Sub", "residuals", self._mean), self._deviation)
        hidden = graph.node("Relu", graph.layer("Gemm", self.entry, inputs, transB=1))
        along = graph.node("Unsqueeze", graph.node("Transpose", hidden), np.array([0]))
        along = graph.node("Relu", graph.layer("Conv", self.context, along, pads=[REACH, REACH]))
        hidden = graph.node(
            "Add", hidden, graph.node("Transpose", graph.node("Squeeze", along, np.array([0])))
        )
        logits = graph.node(
            "Add",
            graph.layer("Gemm", self.output, hidden, transB=1),
            graph.layer("Gemm", self.shortcut, inputs, transB=1),
        )
        logit = graph.node("ReduceMean", logits, axes=[0])
        ends = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
            for name, shape in (("residuals", ["frames", len(self._mean)]), (logit, [1, 1]))
        ]
        whole = helper.make_graph(graph.nodes, "residuals", *ends, graph.constants)
        model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return bytes(model.SerializeToString())


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[object] = []
        self.constants: list[object] = []

    def node(self, kind: str, *inputs: str | Array, **attributes: object) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def layer(self, kind: str, layer: nn.Module, value: str, **attributes: object) -> str:
        weights = (parameter.detach().cpu().numpy() for parameter in layer.parameters())
        return self.node(kind, value, *weights, **attributes)

    def _constant(self, value: Array) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name
