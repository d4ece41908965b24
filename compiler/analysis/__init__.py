"""Facts about code that passes and back ends ask for. Nothing here changes the IR."""
