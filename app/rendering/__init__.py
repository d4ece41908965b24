"""What tabs share: the page's state, listings, graphs and templates."""
