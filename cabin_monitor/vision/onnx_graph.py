"""Builds an ONNX model, node by node, from arrays of weights."""

from typing import Any

from onnx import TensorProto, helper, numpy_helper

from cabin_monitor.core.pixels import Array


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._weights: list[Any] = []

    def add(self, operation: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def saved(self, shape: list[int | str], outputs: list[str]) -> bytes:
        image = helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "network", [image], results, self._weights)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
        return bytes(model.SerializeToString(deterministic=True))

    def _constant(self, values: Array) -> str:
        self._weights.append(numpy_helper.from_array(values, f"w{len(self._weights)}"))
        return str(self._weights[-1].name)
