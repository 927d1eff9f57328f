"""Features, a fitted graph and class names: train, predict, adapt, save and load."""
