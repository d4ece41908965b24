"""The pictures of the Registers tab."""
