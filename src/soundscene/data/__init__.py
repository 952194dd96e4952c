"""Labelled recordings: how they are listed, what is in them, and how they are split."""
