"""Runs an executable, on the simulator or natively in a sandbox, and says what it cost."""
