"""Throw-away processes and system-call filters, for work that a hostile program could subvert."""
