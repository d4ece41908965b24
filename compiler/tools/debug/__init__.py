"""A debugger that goes both ways, at any stage: docs/internals/debugger.md."""
