"""The phiscope compiler: a library that never imports the web application.

The names in __init__.pyi are promised to stay; every other module is private. They load on first
use, so that a program that only reads traces does not load LLVM.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
