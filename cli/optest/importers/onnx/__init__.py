"""ONNX's node tests and models."""
