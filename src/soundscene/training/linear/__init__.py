"""Linear heads on fixed vectors, and the systems that consist of an encoder and a head."""
