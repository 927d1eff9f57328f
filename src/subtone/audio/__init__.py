"""Bytes to 16 kHz mono samples, and where the speech is."""

RATE = 16_000
