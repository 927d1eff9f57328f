"""How much the prediction server takes on. This must stay quick to import."""

from typing import NamedTuple


class Limits(NamedTuple):
    megabytes: float = 100
    """The size of one upload."""
    seconds: float = 3600
    """The length of one upload's audio."""
    requests: int = 32
    """Uploads in hand at once, whether arriving, waiting or being predicted."""
