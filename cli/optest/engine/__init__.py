"""Joins the stages into a run: selects cases, has them executed and judged, gathers results."""
