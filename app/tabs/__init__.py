"""A folder for each tab. Its `view.py` is a function of a trace and the page's state."""
