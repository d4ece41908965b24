"""The record that describes a source language. languages.py has one for each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from compiler.support.limits import SizeLimit

if TYPE_CHECKING:
    from compiler.driver.context import Context
    from compiler.frontend.front_end import FrontEnd

# CodeMirror's names. `macroName` colours functions and globals, and None leaves text plain.
Style = Literal["comment", "string", "keyword", "number", "typeName", "macroName", "labelName"]


@dataclass(frozen=True, kw_only=True)
class Highlighting:
    line_comment: str
    block_comments: bool = False  # `/* … */`
    comments_nest: bool = True
    # For the editor: JavaScript regular expressions, tried in order at the start of each token.
    rules: tuple[tuple[str, Style | None], ...] = ()
    lexer: str = "text"  # Pygments' name for it, for exports, which have no editor


@dataclass(frozen=True, kw_only=True)
class Language:
    name: str  # in the API and in stored links, so it never changes
    title: str
    suffixes: tuple[str, ...]  # in lower case, with the dot
    sign: str  # a regular expression for something that only this language's text has
    # One of these two. A language that is machine code already names its assembler, as
    # "module:name": it has no IR, and only its own target.
    front_end: Callable[[str, "Context"], "FrontEnd"] | None = None
    assembler: str = ""
    is_log: bool = False  # neither: the text is a record of another compiler's stages
    is_llvm_ir: bool = False  # so it may name a processor and passes of its own
    highlighting: Highlighting
    # Text with the sign of the language that this `extends` is this one's, if it has `additions`.
    extends: str = ""
    additions: str = ""
    options: tuple[str, ...] = ()  # those that the page offers only with a language that lists them
    # The part of docs/guide that an error links to: the first whose pattern its message has.
    manual: tuple[tuple[str, str], ...] = ()
    size_limit: SizeLimit = "source_bytes"
    portable: bool = True  # its IR is the same for every target, so they share the optimiser's work
    # The size of a pointer, if the text settles it. It then chooses between a family's targets.
    pointer_bytes: Callable[[str], int | None] = lambda _: None
    front_end_finds_all_errors: bool = False  # so `phiscope check` can stop after it
    # How the header's label starts in a loop that the author wrote, and the front end did not add.
    loop_labels: tuple[str, ...] = ("",)
