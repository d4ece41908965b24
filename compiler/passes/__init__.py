"""The optimiser's passes over the IR. The table in pipeline.py gives their names and order."""
