"""Features from the encoder of Whisper (Radford et al., 2023)."""
