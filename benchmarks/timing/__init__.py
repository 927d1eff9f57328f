"""What the speed and scale benchmarks share."""
