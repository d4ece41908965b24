"""Our own programs: drivers of Debian's header libraries, and what visitors tend to paste."""

import re
from pathlib import Path

from tests.against_gcc.comparing import Program, with_headers

INSTALLED = Path("/usr/include")
DRIVERS = sorted((Path(__file__).parent / "drivers").glob("*.c"))
PROGRAMS = sorted((Path(__file__).parent / "programs").iterdir())


def load(path: Path) -> Program:
    """Lines that start with `// input: ` are the program's standard input."""
    source = path.read_text("utf-8")
    stdin = "".join(re.findall(r"^// input: ?(.*\n)", source, re.MULTILINE))
    source = with_headers(with_headers(source, path.parent), INSTALLED)
    return Program(source, "c" if path.suffix == ".c" else "c++", stdin.encode())
