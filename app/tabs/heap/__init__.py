"""The Heap tab."""
