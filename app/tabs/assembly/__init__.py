"""The Assembly tab."""
