"""Literals, with a liking for the edges of their types, and format specifications."""

from tests.generator.full.scopes import ZERO, Scopes
from tests.generator.full.types import BOOL, CHAR, FLOATS, INTEGERS, STR, USIZE, limits

CHARS = (
    "'\\n'",
    "' '",
    "'7'",
    "'A'",
    "'a'",
    "'z'",
    "'ß'",
    "'é'",
    "'€'",
    "'\\u{1F980}'",
)  # in order
TEXTS = ("", "a", "42", "-7", "2.5e1", "to be, or", " Añb €c ", 'x\\ty\\n\\"z\\"', "a,b,,a", "300")
_REALS = ("0.0", "1.0", "0.5", "2.5", "0.1", "1e-7", "255.5", "3e9", "16777217.0", "1e19", "3e38")


class Literals(Scopes):
    def number(self, type_):
        low, high = limits(type_)
        power = 2 ** self.random.randrange(high.bit_length())
        small = [self.random.randint(-3, 9) for _ in range(4)]
        value = self.pick(
            *small, low, high, power, power - 1, -power, self.random.randint(low, high)
        )
        return value if low <= value <= high else abs(value) % (high + 1)

    def literal(self, type_, inferred=False):
        """None for a type that has no literals."""
        suffix = "" if inferred else type_.head
        if type_.head in INTEGERS or type_ == USIZE:
            value = self.number(type_)
            text = f"{value:{self.pick('', '', '', '#x', '_')}}{suffix}"
        elif type_.head in FLOATS:
            special = f"{type_}::{self.pick('NAN', 'INFINITY', 'MAX', 'MIN_POSITIVE', 'EPSILON')}"
            usual = f"{self.random.uniform(0, 99):.3f}"
            text = special if self.chance(0.1) else self.pick(usual, self.pick(*_REALS)) + suffix
            text = self.pick("", "", "-") + text
        else:
            texts = [f'"{text}"' for text in TEXTS]
            options = {BOOL: ("true", "false"), CHAR: CHARS, STR: texts}.get(type_)
            return options and self.pick(*options)
        if not inferred and self.chance(0.6) and any(v.type == ZERO for v in self.variables):
            return f"({text} - zero as {type_})"
        return f"({text})" if text[0] == "-" and not inferred else text

    def specification(self, type_):
        def maybe(*options):
            return self.pick(*options) if self.chance(0.4) else ""

        style = self.pick("", "?")
        if type_.head in INTEGERS:
            style = self.pick("", "?", "x", "X", "b", "o", "e")
        elif type_.head in FLOATS:
            style = self.pick("", "", "?", "e")
        elif type_.head not in ("bool", "char", "str", "String"):
            style = "?" if self.chance(0.9) else "x?"
        flags = maybe("<", "^", ">", "*<", "é^", "0>") + maybe("+") + maybe("#") + maybe("0")
        return f":{flags}{maybe(1, 6, 11, 40)}{maybe('.0', '.1', '.3', '.12')}{style}"
