"""The experiments of Cibau et al., "Speech emotion recognition using a deep autoencoder"."""
