"""Exports the encoder to ONNX. Run as a program, so that PyTorch stays out of prediction."""

import sys
from pathlib import Path

import onnx
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor

from subtone.features.whisper.network import Attention, Encoder, load_encoder
from subtone.features.whisper.quantise import quantise

MOST_POSITIONS = 1500


class _FusedAttention(Attention):
    def forward(self, projected: Tensor, valid: Tensor | None) -> Tensor:
        query, key, value = projected.chunk(3, dim=2)
        return torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            (query, key, value),
            {"num_heads": self.heads},
            dtype=query.dtype,
            shape=query.shape,
            version=1,
        )


def export(encoder: Encoder, *, precision: str) -> onnx.ModelProto:
    if precision == "int8":
        quantise(encoder)
    for name, layer in list(encoder.named_modules()):
        if isinstance(layer, Attention):
            encoder.set_submodule(name, _FusedAttention(layer.heads))
    frames = 2 * torch.export.Dim("positions", min=8, max=MOST_POSITIONS)
    program = torch.onnx.export(
        encoder,
        (torch.zeros(1, 100, encoder.bands),),
        dynamic_shapes=({1: frames},),
        input_names=["spectrogram"],
        opset_version=20,
        verbose=False,
    )
    assert program is not None
    # Stack traces hold this machine's paths, and a model file may carry the encoder.
    ClearMetadataAndDocStringPass()(program.model)
    program.model.metadata_props["weights"] = encoder.digest
    return program.model_proto


if __name__ == "__main__":
    checkpoint, precision, output = sys.argv[1:]
    onnx.save(export(load_encoder(Path(checkpoint)), precision=precision), output)
