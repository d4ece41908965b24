"""From the bytes that people save to the clean text that the front ends read."""

import re

import chardet

from compiler.support.diagnostics import Diagnostic, SourceError
from compiler.support.limits import Limits, SizeLimit

# With or without a byte-order mark; cp1252 is Windows's Western code page.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)


def is_bitcode(source: str | bytes) -> bool:
    """Bare, or in the wrapper that Apple's targets put round it."""
    return isinstance(source, bytes) and source.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))


def decode_source(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    # chardet names no encoding for bytes that are not Unicode and have control characters.
    return data.decode(found["encoding"] or "cp1252", errors="replace")


def clean_source(source: str | bytes) -> str:
    """Text with LF endings, and no byte-order mark or DOS end-of-file mark."""
    text = decode_source(source) if isinstance(source, bytes) else source
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def check_size(text: str, limits: Limits, name: SizeLimit = "source_bytes") -> None:
    size, limit = len(text.encode()), getattr(limits, name)
    if size > limit:
        raise SourceError(Diagnostic(f"the source has {size} bytes, {over_limit(limits, name)}"))


def over_limit(limits: Limits, name: SizeLimit) -> str:
    if name == "dump_bytes":
        return f"over the limit `dump_bytes` of {limits.dump_bytes} bytes for a log"
    return f"over the source limit of {limits.source_bytes} bytes"
