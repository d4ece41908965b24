"""clang, lld and the sources of the C and C++ libraries, which come in the `ziglang` wheel."""

from pathlib import Path

import ziglang

ROOT = Path(ziglang.__file__).resolve().parent
ZIG = ROOT / "zig"  # one program: `zig clang`, `zig ld.lld`, `zig cc`
LIBRARY = ROOT / "lib"
