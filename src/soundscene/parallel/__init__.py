"""Running one function over many files: on threads, in processes, or on a cluster."""
