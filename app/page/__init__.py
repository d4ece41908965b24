"""The page around the tabs, and the routes that its script calls."""
