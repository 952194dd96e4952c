"""Results as tables, label files and messages."""
