"""Which clips to label next, and keeping labels safe."""
