"""C and C++. clang makes the IR, and its debug information ties that to the user's lines."""
