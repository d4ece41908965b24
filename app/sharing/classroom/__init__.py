"""Rooms: a presenter's page, rendered once for each step and sent to everyone who follows."""
