"""Which parts of the encoder become features. Layers count from 1."""

from subtone.features.whisper.checkpoints import Size

HIDDEN_UNITS_PER_CHANNEL = 4


def voice_layers(depth: int) -> set[int]:
    """Name the layers that say most about emotion. Their feed-forward units are features too."""
    return {depth // 3, depth // 2}


def name_columns(size: Size) -> list[str]:
    columns = []
    for layer in range(1, size.layers + 1):
        if layer in voice_layers(size.layers):
            units = range(HIDDEN_UNITS_PER_CHANNEL * size.width)
            columns += [f"layer{layer}_hidden_{unit}" for unit in units]
        columns += [f"layer{layer}_output_{unit}" for unit in range(size.width)]
    return columns


def count_word_columns(size: Size) -> int:
    """Count the last columns, those of the top third of the layers, which carry the words."""
    return size.layers // 3 * size.width
