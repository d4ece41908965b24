"""From the bytes that people save to the clean text that the front ends read."""

import re

import chardet

from compiler.support.diagnostics import Diagnostic, SourceError
from compiler.support.limits import Limits

# With or without a byte-order mark; cp1252 is Windows's Western code page.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)


def decode_source(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    # chardet names no encoding for bytes that are not Unicode and have control characters.
    return data.decode(found["encoding"] or "cp1252", errors="replace")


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
