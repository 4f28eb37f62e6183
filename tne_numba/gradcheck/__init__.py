"""Each model's loss in plain NumPy, and the check of its kernels against it."""
