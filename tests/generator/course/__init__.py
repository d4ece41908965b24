"""Programs in the subset of Rx that the course teaches, shaped to set the optimiser to work."""
