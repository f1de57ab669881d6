"""Decides whether outputs are right, and says how they are wrong."""
