"""Networks in torch. Only `system.py` and `spectra.py` can be imported without it."""
