"""Exporting a PyTorch forward pass by running it on a stand-in for a tensor.

``torch.onnx.export`` takes seconds and writes local paths into the graph; this does neither.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from subtone.learn.graph import Graph


def trace(forward: Callable[[Any], Any], graph: Graph, x: str) -> str:
    """Add to ``graph`` what ``forward``, in evaluation mode, does to the value named ``x``."""
    return forward(_Value(graph, x)).name


class _Value:
    """A result in a graph. PyTorch hands it every function that is called on it."""

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph = graph
        self.name = name

    def apply(self, operator: str, *operands: "_Value | torch.Tensor") -> "_Value":
        inputs = [o.name if isinstance(o, _Value) else o.numpy(force=True) for o in operands]
        return _Value(self.graph, self.graph.apply(operator, self.name, *inputs))

    def __add__(self, other: "_Value | torch.Tensor") -> "_Value":
        return self.apply("Add", other)

    @classmethod
    def __torch_function__(
        cls, function: Any, _types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> "_Value":
        return _TRANSLATIONS[function](*args, **(kwargs or {}))


def _linear(x: _Value, weight: torch.Tensor, bias: torch.Tensor | None = None) -> _Value:
    product = x.apply("MatMul", weight.T)
    return product if bias is None else product + bias


def _batch_norm(
    x: _Value,
    mean: torch.Tensor,
    variance: torch.Tensor,
    *,
    weight: torch.Tensor,
    bias: torch.Tensor,
    eps: float,
    **_training_only: Any,
) -> _Value:
    gain = weight / torch.sqrt(variance + eps)
    return x.apply("Mul", gain) + (bias - mean * gain)


_TRANSLATIONS: dict[Any, Callable[..., _Value]] = {
    functional.linear: _linear,
    functional.batch_norm: _batch_norm,
    torch.relu: lambda x: x.apply("Relu"),
}
