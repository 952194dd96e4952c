"""Scoring tags."""
