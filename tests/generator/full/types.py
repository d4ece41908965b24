"""Types as a head with arguments. A capital letter stands for any type of its class."""

import ast
import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

INTEGERS = [f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64, 128)]
FLOATS = ["f32", "f64"]
_SPELLINGS = {"str": "&'static str", "Array": "[{}; 3]", "Boxed": "Box<[{}]>"}
_OWNERS = ("String", "Box", "Boxed", "Rc", "Vec", "VecDeque", "BTreeMap", "BTreeSet", "Par")


class Type(NamedTuple):
    head: str
    args: tuple = ()

    def __str__(self):
        args = ", ".join(map(str, self.args))
        if self.head == "tuple":
            return f"({args})"
        return _SPELLINGS.get(self.head, f"{self.head}<{{}}>" if args else self.head).format(args)

    @property
    def is_variable(self):
        return len(self.head) == 1

    def walk(self):
        yield self
        for arg in self.args:
            yield from arg.walk()

    def replace(self, changes):
        if self in changes:
            return changes[self]
        return Type(self.head, tuple(arg.replace(changes) for arg in self.args))


@cache
def parse(text):
    def convert(node):
        if isinstance(node, ast.Tuple):
            return Type("tuple", tuple(map(convert, node.elts)))
        if isinstance(node, ast.List):
            return Type(node.elts[0].id, tuple(map(convert, node.elts[1:])))
        return Type(node.id)

    # `Vec<T>` is read as Python's `[Vec, T]`.
    return convert(ast.parse(_APPLIED.sub(r"[\1, ", text).replace(">", "]"), mode="eval").body)


_APPLIED = re.compile(r"(\w+)<")
BOOL, CHAR, STR, STRING, USIZE, I32 = map(Type, ("bool", "char", "str", "String", "usize", "i32"))
T, U = Type("T"), Type("U")
PARAMETER = Type("Par")  # of the generic function being written


def limits(integer):
    if integer == USIZE:  # its width is not rustc's, so its values stay small
        return 0, 4
    bits = int(integer.head[1:])
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if integer.head[0] == "i" else (0, 2**bits - 1)


class Variant(NamedTuple):
    """One shape of a struct, an enum or a tuple."""

    path: str
    fields: tuple = ()
    is_named: bool = False

    def labels(self):
        return [f"f{n}" if self.is_named else str(n) for n in range(len(self.fields))]

    def spell(self, parts):
        if self.is_named:
            labelled = (
                f"{label}: {part}" for label, part in zip(self.labels(), parts, strict=True)
            )
            return f"{self.path} {{ {', '.join(labelled)} }}"
        return f"{self.path}({', '.join(parts)})" if parts else self.path


@dataclass
class Definitions:
    """A program's structs and enums. `T` and `U` are their parameters."""

    adts: dict = field(
        default_factory=lambda: {
            "Option": [Variant("None"), Variant("Some", (T,))],
            "Result": [Variant("Ok", (T,)), Variant("Err", (U,))],
            "Ordering": [Variant(f"Ordering::{name}") for name in ("Less", "Equal", "Greater")],
        }
    )

    def variants(self, type_):
        if type_.head == "tuple":
            return [Variant("", type_.args)]
        given = dict(zip((T, U), type_.args, strict=False))
        return [
            variant._replace(fields=tuple(part.replace(given) for part in variant.fields))
            for variant in self.adts.get(type_.head, [])
        ]

    def _holds(self, type_, test):
        found = [type_]
        for part in found:
            inner = [*part.args, *(f for variant in self.variants(part) for f in variant.fields)]
            found += [each for each in dict.fromkeys(inner) if each not in found]
        return any(map(test, found))

    def is_copy(self, type_):
        return not self._holds(type_, lambda part: part.head in _OWNERS)

    def is_ord(self, type_):
        return not self._holds(type_, lambda part: part.head in (*FLOATS, "Par"))

    def has_default(self, type_):
        return not self._holds(type_, self._lacks_default)

    def _lacks_default(self, type_):
        variants = self.variants(type_)
        return type_.head == "Ordering" or (len(variants) > 1 and bool(variants[0].fields))

    def fits(self, variable, type_):
        head = type_.head
        match variable.head:
            case "I" | "J":
                return head in INTEGERS
            case "S" | "N":  # signed, natural
                return head in INTEGERS and (head[0] == "i") == (variable.head == "S")
            case "F" | "G":
                return head in FLOATS
            case "A":  # arithmetic
                return head in INTEGERS or head in FLOATS
            case "D":  # `Display`
                return head in (*INTEGERS, *FLOATS, "bool", "char", "str", "String")
            case "C":
                return self.is_copy(type_) and self.fits(T, type_)
            case "O":
                return self.is_ord(type_) and self.fits(T, type_)
            case "Z":
                return self.has_default(type_) and self.fits(T, type_)
        return head not in ("Iter", "Ends", "do")

    def unify(self, pattern, type_, found):
        """Whether the type has the pattern's shape. Its variables are added to `found`."""
        if pattern.is_variable:
            return found.setdefault(pattern, type_) == type_ and self.fits(pattern, type_)
        if pattern.head != type_.head or len(pattern.args) != len(type_.args):
            return False
        return all(self.unify(*pair, found) for pair in zip(pattern.args, type_.args, strict=True))
