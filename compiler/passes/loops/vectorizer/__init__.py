"""The steps of ../vectorize.py, in order: shape, widening, reductions, costs, safety, emission."""
