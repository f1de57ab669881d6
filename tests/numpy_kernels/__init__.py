"""Float32 NumPy kernels, sound and faulty, that put the verdict to the test."""
