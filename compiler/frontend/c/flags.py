"""The flags that a visitor may give clang. None names a file or reaches another program."""

import re
import shlex

from compiler.support.diagnostics import UsageError

_LONGEST = 4096

# Each may also be written `-fno-…`.
_SWITCHES = """
    wrapv strict-aliasing strict-overflow delete-null-pointer-checks signed-char unsigned-char
    short-enums builtin common gnu89-inline exceptions rtti elide-constructors threadsafe-statics
    char8_t fast-math finite-math-only unsafe-math-optimizations associative-math reciprocal-math
    signed-zeros math-errno trapping-math"""
_ALLOWED = re.compile(
    r"-std=[a-z0-9+:]+|-ansi|-pedantic(?:-errors)?|-w|-ffreestanding"
    r"|-W[a-z#][-a-z0-9+#=]*"  # no comma: `-Wl,`, `-Wa,` and `-Wp,` pass anything on
    r"|-U[A-Za-z_]\w*|-D[A-Za-z_]\w*(?:\([\w, .]*\))?(?:=[^\x00-\x1f]*)?"
    rf"|-f(?:no-)?(?:{'|'.join(_SWITCHES.split())})"
    r"|-ffp-contract=(?:on|off|fast)"
    r"|-f(?:bracket-depth|template-depth|constexpr-depth|constexpr-steps)=\d{1,9}",
    re.ASCII,
)
_ACCEPTED = "`-std=`, `-D`, `-U`, `-W…`, `-pedantic`, `-fwrapv`, `-ffast-math` and the like"
_ADVICE = {
    "-O": "the level is an option of its own",
    "-l": "the C and C++ libraries are always linked",
    "-g": "debug information is always made",
    "-I": "a program is one file, which can include only the standard headers",
}


def allowed_flags(cflags: str) -> list[str]:
    """Split as a shell would. Raises UsageError at a flag that is not on the list."""
    if len(cflags) > _LONGEST:
        raise UsageError(f"`cflags` has {len(cflags)} characters, over the limit of {_LONGEST}")
    try:
        words = iter(shlex.split(cflags))
    except ValueError as error:
        raise UsageError(f"`cflags` cannot be read: {str(error).lower()}") from None
    flags = [word + next(words, "") if word in ("-D", "-U") else word for word in words]
    for flag in flags:
        if not _ALLOWED.fullmatch(flag):
            advice = _ADVICE.get(flag[:2], f"it takes {_ACCEPTED}")
            raise UsageError(f"`cflags` does not accept `{flag}`: {advice}")
    return flags
