"""What several passes share. Nothing here is a pass."""
