"""One vector instruction, lifted out of a trace so that it can be stepped through and measured."""
