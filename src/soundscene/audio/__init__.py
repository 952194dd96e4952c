"""Audio in: decoding, mixing, resampling and windows."""
