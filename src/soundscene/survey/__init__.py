"""From an archive without labels to the share of each scene in each hour."""
