"""Operators: signature, validity, output shapes, float64 reference and error bound."""
