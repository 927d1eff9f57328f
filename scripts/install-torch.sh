#!/bin/sh
# Usage: install-torch.sh PYTHON
# On Linux, PyPI's PyTorch brings gigabytes of CUDA libraries. With no GPU, take the CPU build:
# from wherever pip is set up to look, else from PyTorch's own index.
if [ "$(uname)" = Linux ] && ! command -v nvidia-smi >/dev/null; then
    set -- "$1" -m pip install --quiet --no-deps 'torch==2.13.0+cpu'
    "$@" 2>/dev/null ||
        "$@" --index-url https://download.pytorch.org/whl/cpu ||
        echo "No CPU build of PyTorch was found, so the usual one will be installed." >&2
fi
