"""Checks the listings with which a stage's module opens against what the stage really does.

The docstring has an indented block under `Before:` and one under `After:`. Each quotes consecutive
lines of the real listing. A line `...` stands for any lines, and `<-` starts a note to the reader.
"""

import re


def quoted(docstring, heading):
    found = re.search(rf"^{heading}:\n\n?((?: {{4}}.*\n|\n)+)", f"{docstring}\n", re.MULTILINE)
    assert found, f"the docstring has no listing under `{heading}:`"
    return _lines(re.sub(r"\s<- .*", "", found[1]))


def quotes(lines, listing):
    pattern = "".join("(?:.*\n)*?" if line == "..." else f"{re.escape(line)}\n" for line in lines)
    return bool(re.search(f"^{pattern}", "\n".join([*_lines(listing), ""]), re.MULTILINE))


def check_header(module, before, after):
    """`before` and `after` are the whole texts on either side of the module's stage."""
    shown_before, shown_after = (quoted(module.__doc__, side) for side in ("Before", "After"))
    assert quotes(shown_before, before), before
    assert quotes(shown_after, after), after
    assert not (quotes(shown_before, after) and quotes(shown_after, before)), "it shows no change"


def _lines(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]
