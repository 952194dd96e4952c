"""Results as text, tables, label tracks, plots and pages."""
