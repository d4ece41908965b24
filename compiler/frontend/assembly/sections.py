"""Where each section's contents go, by its name and flags."""

import re

from compiler.frontend.assembly.program import Home, Section

_BY_NAME: dict[Home, str] = {
    "nowhere": r"\.(?:z?debug|note|comment|eh_frame|gcc_except_table|llvm|riscv\.attributes).*",
    "text": r"\.text(?:\..*)?",
    "bss": r"\.[st]?bss(?:\..*)?",  # there is one thread, so its variables are ordinary ones
    "rodata": r"\.s?rodata(?:\..*)?",
    "data": r"\.(?:[st]?data|(?:preinit|init|fini)_array)(?:\..*)?",
}


def home_of(name: str, attributes: list[str]) -> Home:
    """`attributes` follow the name in `.section NAME, "aw", @nobits`."""
    for home, pattern in _BY_NAME.items():
        if re.fullmatch(pattern, name):
            return home
    flags = attributes[0] if attributes else "w"
    if "x" in flags:
        return "text"
    if "@nobits" in attributes:
        return "bss"
    return "data" if "w" in flags else "rodata"


def section_directive(section: Section) -> str:
    """One that gives a section of data the same home again."""
    flags = {"rodata": '"a"', "bss": '"aw", @nobits'}.get(section.home, '"aw"')
    is_known = re.fullmatch(_BY_NAME[section.home], section.name)
    return f".section {section.name}" + ("" if is_known else f", {flags}")
