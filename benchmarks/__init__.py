"""Each module measures some figures of the manual and prints them as a Markdown table."""
