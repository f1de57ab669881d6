"""Turns a case into a model of one operator, in LiteRT's format or in Circle, which extends it."""
