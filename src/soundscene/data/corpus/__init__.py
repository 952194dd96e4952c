"""What reading the clips tells: their facts, their groups, and the splits of those."""
