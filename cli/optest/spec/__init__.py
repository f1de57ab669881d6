"""YAML to cases: schema, matrix expansion and input data."""
