"""From a program's text to IR: a folder for each language."""
