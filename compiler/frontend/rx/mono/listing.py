"""The program's instances as rows for the trace. The library's are only named."""

from compiler.frontend.rx import typed
from compiler.frontend.rx.mono.instances import Instances, Specialised
from compiler.frontend.rx.program import Instance
from compiler.frontend.rx.typed_listing import TypedLister, label
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import TYPE_MARK, Listing


class InstanceLister:
    def __init__(self, lister: TypedLister, instances: Instances) -> None:
        self.lister, self._instances = lister, instances
        everything = instances.functions.values()
        self.own = sorted(
            (each for each in everything if each.body and not each.function.is_library),
            key=lambda each: each.function.span,
        )
        used = (
            e.name for e in everything if e.function.is_library and e.body and not e.is_expanded
        )
        self.preamble = "".join(f"Library {name}\n" for name in sorted(used))

    def label(self, node: typed.Node) -> str:
        """A call names the instance that it runs."""
        if type(node) is typed.Call and node.type_args:
            callee = self._instances.functions.get(Instance(node.function, node.type_args))
            if callee:
                return f"Call {callee.name}{TYPE_MARK}{node.type}"
        return label(node)

    def listing(self, each: Specialised) -> Listing:
        assert each.body
        if each.function.body:
            self.lister.note_copy(each.function.body, each.body)
        symbol = each.function.symbol
        generic = symbol if symbol != each.name else ""
        return self.lister.listing(each.name, each.body, self.label, generic)

    def snapshot(self) -> Snapshot:
        return Snapshot("tree", self.preamble, [self.listing(each) for each in self.own])
