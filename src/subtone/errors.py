"""Every error that a user can cause. Messages name the cause and, where there is one, the fix."""


class SubtoneError(Exception):
    """The root of subtone's errors."""


class UsageError(SubtoneError, ValueError):
    """An option or argument is wrong, whatever the data."""


class DataError(SubtoneError, ValueError):
    """The clips or labels cannot do the job, such as too few labels to train on."""


class TableError(DataError):
    """A table or annotation file is missing, malformed or ambiguous."""


class AudioError(DataError):
    """A recording or an array of samples cannot be read."""


class TooLongError(DataError):
    """Audio is longer than the caller allowed."""


class ModelError(SubtoneError):
    """A model file is damaged, too new, or needs features that this release cannot make."""
