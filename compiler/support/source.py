"""From the bytes that people save to the clean text that the front ends read."""

import codecs
import re
from pathlib import PurePath

from compiler.support.diagnostics import Diagnostic, SourceError
from compiler.support.limits import Limits
from compiler.support.options import LanguageName

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SUFFIXES: dict[str, LanguageName] = {".rx": "rx", ".rs": "rx", ".ll": "llvm"}
_FIRST_SIGN = re.compile(
    r"""/\*.*?(?:\*/|\Z) | //[^\n]*
      | ^[^\S\n]*+(?P<llvm> ; | @?(?:define|declare)\s | target\s+(?:triple|datalayout)
                       | source_filename\b | module\s+asm | [@%][-\w$."]+\s*= )
      | \b(?P<rx>(?:fn|struct|enum|impl)\s+\w)""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)


def decode_source(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32; anything else is taken for Windows's Western code page."""
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    head = data[:256]
    if head.count(0) > len(head) // 4:  # UTF-16 without a mark: every other byte of ASCII is 0
        little = head[1::2].count(0) > head[::2].count(0)
        return data.decode("utf-16-le" if little else "utf-16-be", errors="replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def clean_source(source: str | bytes) -> str:
    """Text with LF endings, and no byte-order mark or DOS end-of-file mark."""
    text = decode_source(source) if isinstance(source, bytes) else source
    text = re.sub("\r\r?\n|\r", "\n", text.lstrip("\ufeff").removesuffix("\x1a"))
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def check_size(text: str, limits: Limits) -> None:
    size, limit = len(text.encode()), limits.source_bytes
    if size > limit:
        message = f"the source has {size} bytes, over the source limit of {limit} bytes"
        raise SourceError(Diagnostic(message))


def detect_language(text: str, filename: str = "") -> LanguageName:
    """By the file's suffix, else by the first thing that only one of the languages has."""
    if language := _SUFFIXES.get(PurePath(filename).suffix.lower()):
        return language
    first = next((match for match in _FIRST_SIGN.finditer(text) if match.lastgroup), None)
    return "llvm" if first and first.lastgroup == "llvm" else "rx"
