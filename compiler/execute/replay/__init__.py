"""Runs that can be gone through again, in either direction, for the debugger."""
