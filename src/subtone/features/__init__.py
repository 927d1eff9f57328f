"""Samples to a vector, the cache, running that over many clips, and feature tables."""
