"""What stages and opcodes mean."""


def explain_stage(name: str) -> str | None:
    return None


def opcode_meanings(syntax: str) -> dict[str, str]:
    return {}
