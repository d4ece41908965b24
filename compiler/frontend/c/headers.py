"""The standard headers that a C++ text starts with, and one that libc++ lacks."""

import re

_HEADERS = """
    algorithm array bitset cassert cctype cfloat chrono climits cmath complex cstddef cstdint cstdio
    cstdlib cstring ctime deque functional iomanip iostream iterator limits list map memory numeric
    optional queue random set sstream stack stdexcept string string_view tuple unordered_map
    unordered_set utility variant vector bit numbers span ranges any cinttypes cstdarg forward_list
    fstream typeinfo"""
_GCC_FUNCTIONS = """
#ifndef _GCC_FUNCTIONS
#define _GCC_FUNCTIONS
namespace std {
template <class T> _LIBCPP_CONSTEXPR T __gcd(T a, T b) { return b != 0 ? __gcd<T>(b, a % b) : a; }
template <class T> _LIBCPP_CONSTEXPR T __lg(T n) { return 63 - __builtin_clzll(n); }
}
#endif
"""
# GCC's `<bits/stdc++.h>`, with which contest programs start.
EVERY_HEADER = "".join(f"#include <{name}>\n" for name in _HEADERS.split()) + _GCC_FUNCTIONS

_LEADING = re.compile(
    r"\s++|//[^\n\\]*+\n|/\*(?s:.*?)\*/|\#[ \t]*pragma[ ](?:GCC[ ]\w+[ ]?\([^\n\\]*|once)\n"
    r"|(?P<include>\#[ \t]*include[ \t]*<[\w./+]+>)(?=[ \t]*+(?:\n|//))"
    r"|(?P<define>\#[ \t]*define[ \t][^\n\\/]*+)(?=\n)"
)


def leading_includes(source: str) -> str:
    """The `#include <…>` lines before any code, with the `#define` lines that may affect them."""
    lines: list[str] = []
    position = count = 0
    while found := _LEADING.match(source, position):
        # `<assert.h>` has no guard, so its second reading must not see a later `NDEBUG`.
        if count and "NDEBUG" in (found["define"] or ""):
            break
        position = found.end()
        if found.lastgroup:
            lines.append(f"{found[0]}\n")
        if found["include"]:
            count = len(lines)
    return "".join(lines[:count])
