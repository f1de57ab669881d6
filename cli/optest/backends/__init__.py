"""Manifests, toolchains, launchers, workers and the embedded emulator."""
