"""The Registers tab."""
