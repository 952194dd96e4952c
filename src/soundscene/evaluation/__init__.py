"""Scores that can be trusted, and checks of the data behind them."""
