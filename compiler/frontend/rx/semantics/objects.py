"""Which methods a `dyn Trait` can have in its vtable."""

from compiler.frontend.rx.definitions import Bound, ConstDef, Function, Trait
from compiler.frontend.rx.types import Projection, Type


def dispatchable_methods(trait: Trait) -> list[tuple[Function, Bound]]:
    """Each with the bound, on the trait's own parameters, that it comes from."""
    return [
        (method, bound)
        for bound in trait.implied
        if isinstance(bound, Bound)
        for method in bound.trait.members.values()
        if isinstance(method, Function) and not needs_sized(method) and not _obstacle(method)
    ]


def incompatibility(trait: Trait) -> str:
    """Why there can be no `dyn` of the trait, if there is a reason."""
    for bound in trait.implied:
        if not isinstance(bound, Bound):
            continue
        if bound.trait.lang in ("Sized", "Clone", "Default", "PartialEq", "Hash"):
            return f"it requires `{bound.trait.name}`"
        for member in () if bound.trait.is_library else bound.trait.members.values():
            if isinstance(member, ConstDef):
                return f"it has the constant `{member.name}`"
            if (
                isinstance(member, Function)
                and not needs_sized(member)
                and (obstacle := _obstacle(member))
            ):
                return f"its method `{member.name}` {obstacle}"
    return ""


def needs_sized(method: Function) -> bool:
    own = method.self_type
    if method.item.receiver and method.signature.params[0] is own:
        return True
    return any(
        isinstance(bound, Bound) and bound.trait.lang == "Sized" and bound.args[0] is own
        for bound in method.predicates
    )


def _obstacle(method: Function) -> str:
    if not method.item.receiver:
        return "has no `self` parameter"
    if method.own_generics:
        return "has generic parameters"
    params, result = method.signature
    if any(_mentions(type_, method.self_type) for type_ in (*params[1:], result)):
        return "mentions the type `Self`"
    assert method.parent
    if method.is_library and len(method.predicates) > len(method.parent.predicates):
        return "has bounds of its own"
    return ""


def _mentions(type_: Type, own: Type | None) -> bool:
    seen, work = {type_}, [type_]
    for part in work:
        if not isinstance(part, Projection):
            work += set(part.args) - seen
            seen.update(part.args)
    return own in seen
