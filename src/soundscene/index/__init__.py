"""A vector for every window of an archive: how it is stored, searched and labelled."""
