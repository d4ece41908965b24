"""Permalinks and lectures: views that keep their results, whatever becomes of the compiler."""
