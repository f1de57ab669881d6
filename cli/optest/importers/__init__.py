"""Turns other suites and models into specs."""
