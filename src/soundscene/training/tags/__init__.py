"""Learning tags: mixtures of the clips, a head on their vectors, and its thresholds."""
