"""The signal processing behind the classic feature sets: frames, their descriptors, statistics."""
