"""Passes on stack slots, loads, stores and addresses."""
