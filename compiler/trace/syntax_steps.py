"""The steps of a parser and of name lookup, attached to their stages for the Steps tab.

Links store these for good: add a field only with a default, and never change a field's meaning.
"""

from typing import Literal

from msgspec import Struct

from compiler.support.diagnostics import Span

PARSE_STEPS = "parse-steps"  # of the stage `ast`: a list[ExpressionSteps]
SCOPE_STEPS = "scope-steps"  # of the stage `typed-ast`: a ScopeSteps

MOST_TOKENS = 200  # a longer expression is not recorded

ParseAction = Literal["call", "operand", "operator", "build", "return"]
ScopeAction = Literal["open", "declare", "lookup", "close"]


class ParseNode(Struct, frozen=True):
    label: str
    children: list[int]


class ParseStep(Struct, frozen=True):
    """`call` starts `expression(power)`, and `return` ends it with `node`. In between it reads the
    `operand` `node`, and for each `operator` that it takes it goes on to `build` a `node`.

    For `operator` and `return`, `power` is that of the next token, and 0 if that is no operator.
    """

    action: ParseAction
    position: int  # of the next token
    power: int = 0
    node: int = 0


class ExpressionSteps(Struct, frozen=True):
    span: Span
    text: str
    tokens: list[str]  # and the one that follows
    powers: list[int]  # of each token that was weighed as an operator, else 0
    nodes: list[ParseNode]  # in the order of their making, so the root is last
    steps: list[ParseStep]


class Binding(Struct):
    name: str
    meaning: str  # a variable's type, or else the kind of item
    scope: int
    span: Span | None  # none in the library
    is_variable: bool = False  # an item is visible in all its scope, a variable once declared


class ScopeStep(Struct, frozen=True):
    action: ScopeAction
    subject: int  # the scope that opens or closes, or the binding that is declared or found
    span: Span


class ScopeSteps(Struct):
    span: Span  # of the function
    scopes: list[str] = []  # their titles
    outer: int = 0  # how many of the first are around the function, and so always open
    bindings: list[Binding] = []
    steps: list[ScopeStep] = []
