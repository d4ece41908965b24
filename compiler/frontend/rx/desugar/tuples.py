"""The library's traits for tuples, as text: one `impl` for each trait and each length up to 12."""

from functools import cache

_LONGEST = 12


@cache
def tuple_impls() -> str:
    return "".join(_impls(length) for length in range(1, _LONGEST + 1))


def _impls(length: int) -> str:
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
