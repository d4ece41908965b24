"""The CFG tab."""
