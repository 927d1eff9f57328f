"""A small builder for the ONNX graphs that go from features to probabilities."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from subtone.arrays import Floats

OPSET = 18
IR_VERSION = 9


class Graph:
    """Collects operators, each of which returns the name of its result.

    The graph takes float32 ``features`` of shape (clips, columns) and gives ``probabilities``
    of shape (clips, classes). It computes in ``dtype``, starting from ``self.features``.
    """

    def __init__(self, columns: int, *, dtype: DTypeLike = np.float64) -> None:
        self._columns = columns
        self._dtype = np.dtype(dtype)
        self._element_type = helper.np_dtype_to_tensor_dtype(self._dtype)
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self.features = self.apply("Cast", "features", to=self._element_type)

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add an ONNX operator. An input is the name of an earlier result, or a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def standardise(self, x: str, mean: Floats, scale: Floats) -> str:
        return self.apply("Div", self.apply("Sub", x, mean), scale)

    def affine(self, x: str, weights: Floats, bias: Floats) -> str:
        """Compute ``x @ weights + bias``."""
        return self.apply("Add", self.apply("MatMul", x, weights), bias)

    def finish(self, probabilities: str) -> bytes:
        output = helper.make_node("Identity", [probabilities], ["probabilities"])
        graph = helper.make_graph(
            [*self._nodes, output],
            "subtone",
            [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, self._columns])],
            [helper.make_tensor_value_info("probabilities", self._element_type, [None, None])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return model.SerializeToString()

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(self._dtype)
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name
