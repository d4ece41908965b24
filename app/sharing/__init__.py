"""The ways to show a page to someone else: links, rooms and exports."""
