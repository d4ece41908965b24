"""Finds the instances that a program needs, from its plain functions through all that they use."""

from collections import Counter

from compiler.driver.context import Context
from compiler.frontend.rx import typed, types
from compiler.frontend.rx.definitions import ConstDef
from compiler.frontend.rx.mono.instances import Instances, Specialised, behind_pointers
from compiler.frontend.rx.mono.names import name_instances
from compiler.frontend.rx.mono.specialise import Specialiser
from compiler.frontend.rx.program import Instance, Program
from compiler.frontend.rx.types import Dyn, FnItem, Type
from compiler.support.diagnostics import Diagnostic, SourceError, Span

MAX_INSTANCES = 10_000
# A function that calls itself at an ever larger type soon passes this, and no other comes near it.
MAX_TYPE_DEPTH = 64
_FAULTING = frozenset({"panic", "panic_str", "fault_index", "vec_remove"})


def monomorphise(program: Program, ctx: Context) -> Instances:
    collector = _Collector(program)
    collector.run()
    instances = collector.instances
    name_instances(instances, collector.symbols)
    if ctx.recorder:
        _remark(instances, ctx)
    return instances


class _Collector:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.instances = Instances(program)
        self.symbols: set[str] = set()  # the intrinsics used, some of which call C's functions
        self._pending: list[Specialised] = []
        self._made = 0
        self._seen: set[object] = set()
        self._methods: dict[tuple[str, Type], list[Instance]] = {}
        self._deepest: dict[object, int] = {}
        self._user: Specialised | None = None  # whose body is being read
        self._at = Span(1, 1, 1, 1)

    def run(self) -> None:
        program = self.program
        for function in program.functions:
            if not function.generics:
                self._at = function.span
                self._use(Instance(function, ()))
        self._pending.reverse()
        for static in program.statics:
            self._at = static.span
            self._constant(static, ())
        if program.main:
            result = self.instances.signature(Instance(program.main, ())).result
            if result not in (types.UNIT, types.NEVER):
                self._at = program.main.span
                finish = Instance(program.library_function("process::finish"), (result,))
                self.instances.finish = finish
                self._use(finish)
        while self._pending:  # depth first, so that a runaway meets its limit soon
            self._user = each = self._pending.pop()
            self._at = each.origin
            if body := program.body(each.function):
                each.body = self._read(body, each.instance.type_args, each.function.is_library)
        self._spread_lines()

    def _read(self, body: typed.Body, type_args: tuple[Type, ...], in_library: bool) -> typed.Body:
        specialiser = Specialiser(self.instances, type_args)
        body = specialiser.copy(body)
        for node in specialiser.noted:
            if not in_library:
                self._at = node.span
            self._note(node)
        return body

    def _note(self, node: typed.Expr) -> None:
        match node:
            case typed.Call():
                self._use(Instance(node.function, node.type_args))
            case typed.Binary(right=right) | typed.Assign(value=right):
                if node.op in ("/", "%") and isinstance(right.type, types.Int | types.Lanes):
                    self._may_fault(not (isinstance(right, typed.Constant) and right.value))
                elif node.op == "%":
                    self.symbols.add("libm_fmod")
            case typed.Index():
                self._may_fault(True)
            case typed.CallValue():
                self._call(node.callee.type)
            case typed.Coerce(kind="pointer"):
                self._call(node.operand.type)
            case typed.Coerce(kind="unsize"):
                self._vtable(*map(self.instances.pointee, (node.type, node.operand.type)))
            case typed.NamedConstant():
                self._constant(*self.program.resolve_constant(node.definition, node.type_args))
            case typed.Static():
                self._constant(node.definition, ())

    def _may_fault(self, does: bool) -> None:
        if does and self._user and self._user.function.is_library:
            self._user.may_fault = True

    def _call(self, callee: Type) -> None:
        if instance := self.instances.called(behind_pointers(callee)):
            self._use(instance)

    def _vtable(self, object_: Type, type_: Type) -> None:
        if not isinstance(object_, Dyn) or isinstance(type_, Dyn):
            return
        if object_.head.is_callable:
            self._call(type_)
        for method in self.program.vtable(object_, type_):
            self._use(method)

    def _constant(self, constant: ConstDef, type_args: tuple[Type, ...]) -> None:
        """Its value may hold the address of a function or a vtable."""
        key = (constant, type_args)
        if key in self._seen:
            return
        self._seen.add(key)
        is_plain = isinstance(self.program.constant_value(*key), int | float | str)
        if not is_plain and (body := self.program.body(constant)):
            self.instances.constants[key] = self._read(body, type_args, constant.is_library)

    def _use(self, instance: Instance) -> None:
        instances = self.instances
        if name := instances.intrinsic(instance):
            if advice := dict(instance.function.attributes).get("absent"):  # met through a trait
                message = f"Rx has no `{instance.function.qualified_name}`"
                raise SourceError(Diagnostic(message, self._at, help=advice))
            self.symbols.add(name)
            self._may_fault(name in _FAULTING)
            if name.startswith("structural_"):
                compared = instances.signature(instance).params[0].args[0]
                kind = "clone" if name.endswith("clone") else "eq"
                for method in self._written_methods(kind, compared):
                    self._use(method)
            return
        used = instances.functions.get(instance)
        if used is None:
            if self.program.vtable_slot(instance) is not None:
                return
            self._check_limits(instance)
            signature = self.program.signature(FnItem(*instance))
            used = instances.functions[instance] = Specialised(instance, signature, self._at)
            self._pending.append(used)
        if used.function.is_library:
            if self._user and self._user.function.is_library:
                self._user.library_callees.append(used)
            else:
                used.line = self._at.line if used.line in (None, self._at.line) else 0

    def _written_methods(self, name: str, whole: Type) -> list[Instance]:
        """The `eq` or `clone` methods that comparing or cloning part by part arrives at."""
        if (name, whole) not in self._methods:
            methods = self._methods[name, whole] = []
            work, seen = [whole], set()
            while work:
                if (type_ := work.pop()) in seen:
                    continue
                seen.add(type_)
                self._check_depth(name, type_.head, (type_,))
                if method := self.instances.own_method(name, type_):
                    methods.append(method)
                else:
                    work += self.instances.structural_parts(name, type_)
        return self._methods[name, whole]

    def _check_limits(self, instance: Instance) -> None:
        function, type_args = instance
        if not type_args:
            return
        self._check_depth(function.name, function, type_args)
        self._made += 1
        if self._made > MAX_INSTANCES:
            message = f"too many copies of generic functions: the limit is {MAX_INSTANCES:,}"
            label = f"this needs one more of `{function.name}`"
            advice = "a `&dyn Trait` parameter needs one copy for all types"
            raise SourceError(Diagnostic(message, self._at, label=label, help=advice))

    def _check_depth(self, name: str, key: object, type_args: tuple[Type, ...]) -> None:
        """A deep type that the program spelled out is met first, and its parts after it."""
        depth = max(arg.depth for arg in type_args)
        if (
            depth > MAX_TYPE_DEPTH
            and depth > self._deepest.setdefault(key, depth) + MAX_TYPE_DEPTH // 2
        ):
            message = (
                f"`{name}` is needed at ever larger types: "
                f"they are past the instantiation limit of {MAX_TYPE_DEPTH} levels"
            )
            advice = (
                "each type needs its own copy of the code, so a recursion has to keep its types"
            )
            raise SourceError(Diagnostic(message, self._at, help=advice))

    def _spread_lines(self) -> None:
        """Lines go from callers to callees, and the chance of a fault the other way."""
        library = [each for each in self.instances.functions.values() if each.function.is_library]
        callers: dict[Specialised, list[Specialised]] = {each: [] for each in library}
        work = [each for each in library if each.line is not None]
        while work:
            caller = work.pop()
            for callee in caller.library_callees:
                callers[callee].append(caller)
                line = caller.line if callee.line in (None, caller.line) else 0
                if line != callee.line:
                    callee.line = line
                    work.append(callee)
        work = [each for each in library if each.may_fault]
        while work:
            for caller in callers[work.pop()]:
                if not caller.may_fault:
                    caller.may_fault = True
                    work.append(caller)


def _remark(instances: Instances, ctx: Context) -> None:
    used = Counter(each.function for each in instances.functions.values())
    for each in instances.functions.values():
        function, type_args = each.instance
        if type_args and not function.is_library:
            copies = "one instance" if used[function] == 1 else f"{used[function]} instances"
            ctx.notes.removed[function.symbol] = f"replaced by {copies}"
        if type_args and not function.is_library and not function.closure:
            given = ", ".join(
                f"{p} = {a}" for p, a in zip(function.generics, type_args, strict=False)
            )
            message = (
                f"a copy of `{function.name}` with {given}, first needed on line {each.origin.line}"
            )
            ctx.remark_row(each.name, None, message, each.origin)
    for function in instances.program.functions:
        if function not in used:
            message = f"`{function.name}` is generic and never used, so it makes no code"
            ctx.remark_row(function.symbol, None, message, function.span, "note")
            ctx.notes.removed[function.symbol] = "dropped: it is generic and never used"
