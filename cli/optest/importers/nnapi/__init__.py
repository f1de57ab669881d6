"""The `*.mod.py` specs of nnfw and of Android's NNAPI."""
