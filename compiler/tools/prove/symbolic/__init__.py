"""Executes both sides symbolically, and proves that their events match."""
