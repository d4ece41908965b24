"""Random Rx programs, run in random configurations. `python -m tests.generator --help`."""
