"""The figures in docs/accuracy.md and docs/guided.md."""
