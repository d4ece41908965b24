"""The Dominators tab."""
