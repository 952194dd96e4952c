"""What the systems share in training."""
