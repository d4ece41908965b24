"""The HTTP API. Its routes and fields are promised to stay: add to them, never change them."""
