"""The parts of the library that rustc's writes with macros, as text.

They are the traits of tuples, the operators of numbers, and the types of each integer width.
"""

from collections.abc import Iterator

_LONGEST_TUPLE = 12
_WIDTHS = {"8": 1, "16": 2, "32": 4, "64": 8, "128": 16, "size": 4}
_ARITHMETIC = {"Add": "+", "Sub": "-", "Mul": "*", "Div": "/", "Rem": "%"}
_BITWISE = {"BitAnd": "&", "BitOr": "|", "BitXor": "^"}
_SHIFTS = {"Shl": "<<", "Shr": ">>"}


def repeated_impls() -> str:
    parts = [_tuple_impls(length) for length in range(1, _LONGEST_TUPLE + 1)]
    parts += [_width_impl(sign, bits) for sign in "iu" for bits in _WIDTHS]
    for operators, generics, left, right in (
        (_ARITHMETIC, "<T: Number>", "T", "T"),
        (_BITWISE, "<T: Integer>", "T", "T"),
        (_BITWISE, "", "bool", "bool"),
        (_SHIFTS, "<T: Integer, U: Integer>", "T", "U"),
    ):
        for trait, op in operators.items():
            parts += _operator_impls(f"impl{generics} {trait}", trait.lower(), op, left, right)
    return "".join(parts)


def _operator_impls(header: str, method: str, op: str, left: str, right: str) -> Iterator[str]:
    """Either operand may be a reference."""
    for other_type, other in ((right, "other"), (f"&{right}", "*other")):
        for own_type, own in ((left, "self"), (f"&{left}", "*self")):
            yield f"""{header}<{other_type}> for {own_type} {{
    type Output = {left};
    #[inline]
    fn {method}(self, other: {other_type}) -> {left} {{ {own} {op} {other} }}
}}
"""
        yield f"""{header}Assign<{other_type}> for {left} {{
    #[inline]
    fn {method}_assign(&mut self, other: {other_type}) {{ *self {op}= {other} }}
}}
"""


def _width_impl(sign: str, bits: str) -> str:
    return f"""impl Width for {sign}{bits} {{
    type Unsigned = u{bits};
    type Signed = i{bits};
    type Bytes = [u8; {_WIDTHS[bits]}];
    #[inline]
    fn __unsigned(self) -> u{bits} {{ self as u{bits} }}
    #[inline]
    fn __bytes(bytes: &mut Self::Bytes) -> &mut [u8] {{ bytes }}
}}
"""


def _tuple_impls(length: int) -> str:
    *leading, last = parts = range(length)

    def each(template: str, which: range | list[int] = parts) -> str:
        return "".join(template.replace("#", str(part)) for part in which)

    def impl(trait: str, header: str = "", body: str = "") -> str:
        method = f"    fn {header} {{\n        {body}\n    }}\n" if header else ""
        params = each(f"T#: {trait}, ")[:-2]
        return f"impl<{params}> {trait} for ({each('T#, ')[:-1]}) {{\n{method}}}\n"

    def comparison(method: str, equal: str) -> str:
        compare = f"T#::{method}(&self.#, &other.#)"
        step = f"match {compare} {{ {equal} => {{}} order => return order }} "
        return each(step, leading) + each(compare, [last])

    return "".join(
        [
            impl("Clone", "clone(&self) -> Self", "structural_clone(self)"),
            impl("PartialEq", "eq(&self, other: &Self) -> bool", "structural_eq(self, other)"),
            impl("Eq"),
            impl(
                "PartialOrd",
                "partial_cmp(&self, other: &Self) -> Option<Ordering>",
                comparison("partial_cmp", "Some(Ordering::Equal)"),
            ),
            impl(
                "Ord", "cmp(&self, other: &Self) -> Ordering", comparison("cmp", "Ordering::Equal")
            ),
            impl("Default", "default() -> Self", f"({each('T#::default(), ')})"),
            impl(
                "Hash", "hash<H: Hasher>(&self, state: &mut H)", each("T#::hash(&self.#, state); ")
            ),
            impl(
                "Debug",
                "fmt(&self, f: &mut Formatter) -> fmt::Result",
                f'f.debug_tuple(""){each(".field(&self.#)")}.finish()',
            ),
        ]
    )
