"""Looks for an input that differs, and runs both sides on it."""
