"""Compilations and jobs on them, computed by worker processes and shared between visitors."""
