"""Splits, scores, the papers' experiments and reports."""
