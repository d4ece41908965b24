"""C and C++ through our own pipeline, against what gcc builds from the same text."""
