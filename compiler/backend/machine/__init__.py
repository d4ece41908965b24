"""Machine IR, and the stages on it that are the same for every target."""
