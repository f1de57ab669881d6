"""TensorFlow Lite models, and those in ONE's extension of that format, Circle."""
