"""The model file: writing it, reading it, and running it on recordings."""
