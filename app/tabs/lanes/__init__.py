"""The Lanes tab."""
