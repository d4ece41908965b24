"""How wide the pointers of some LLVM IR are, told from its text without reading it."""

import re

NARROW_TRIPLES = r"riscv32|i\d86|arm(?!64)|thumb|wasm32|mipsel|xtensa|hexagon"  # 32-bit pointers

_SETTING = re.compile(r';.*|\btarget\s+(datalayout|triple)\s*=\s*"([^"]+)"|"[^"]*"')


def stated_pointer_bytes(text: str) -> int | None:
    """By its data layout, else by its triple. Text with neither fits any target."""
    settings = {found[1]: found[2] for found in _SETTING.finditer(text) if found[1]}
    if layout := settings.get("datalayout"):
        return 4 if re.search(r"(?:^|-)p0?:32", layout) else 8
    if triple := settings.get("triple"):
        return 4 if re.match(NARROW_TRIPLES, triple) else 8
    return None
