"""Results as Markdown tables, in the form that the manual shows them."""


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print(f"|---|{'---:|' * (len(titles) - 1)}")


def print_row(*cells: object) -> None:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms"
