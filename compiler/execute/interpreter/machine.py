"""The state of an interpreted program: its memory, stack, functions and limits."""

import inspect
import traceback
from collections.abc import Iterable
from functools import partial
from itertools import chain, count, repeat
from types import FrameType
from typing import Any, NoReturn

from compiler.execute.ending import globals_message, overflow_message
from compiler.execute.engines import heap_limit
from compiler.execute.interpreter import long_jumps, varargs
from compiler.execute.interpreter.console import Console
from compiler.execute.interpreter.libc import c_library
from compiler.execute.interpreter.libc.process import VARIABLES, Process
from compiler.execute.interpreter.libc.replaced import replacement
from compiler.execute.interpreter.library import Builtin, Heap, RxLibrary
from compiler.execute.interpreter.memory import Memory
from compiler.execute.interpreter.pairs import taking_pairs
from compiler.execute.interpreter.signatures import byval_positions, fits_builtin, fits_definition
from compiler.execute.interpreter.stops import ExitError, FaultError, LimitError, UndefinedError
from compiler.execute.interpreter.translate import Translator
from compiler.execute.interpreter.values import Datum, constant_value, decode, encode, is_scalar
from compiler.ir import startup
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.runtime_names import needs_library
from compiler.ir.types import FunctionType, function_type
from compiler.ir.values import Constant, ConstZero, Global, Symbol
from compiler.lower.legalize.formats import needs_c_library
from compiler.support.diagnostics import CannotRunError
from compiler.support.limits import Limits
from compiler.support.options import RunOptions

_STEPS_BETWEEN_CHECKS = 50_000
_PROGRAM_NAME = b"program\0"
_VARIABLES = VARIABLES | {"rx.gc.pending": 0}


def _trap() -> NoReturn:
    raise FaultError("the program reached a trap")


def _unreachable() -> NoReturn:
    raise UndefinedError("the program reached `unreachable`")


class Machine:
    memory_type = Memory

    def __init__(
        self,
        module: Module,
        console: Console,
        options: RunOptions,
        limits: Limits,
        max_steps: int | None,
    ) -> None:
        self.layout = module.layout
        self.first_unwritten_read: Instr | None = None
        self._module = module
        self._console = console
        self._options = options
        self._limits = limits
        self._max_steps = max_steps
        word = self.layout.pointer_bytes
        self._memory = memory = self.memory_type(word, self._note_unwritten)
        self._heap = Heap(memory)
        self._global_bytes = 0
        self._stack: list[int] = []
        self._stack_bytes = 0
        self._process = Process(
            self._heap, console, self.layout, self._call_back, needs_c_library(module)
        )
        self._builtins = (
            RxLibrary(self._heap, console, word).exports()
            | c_library(self._process)
            | dict.fromkeys(long_jumps.JUMPERS, partial(long_jumps.jump, memory))
        )
        # As with a static library, a weak declaration alone brings nothing in.
        served = {*self._builtins, *_VARIABLES}
        self._absent = {
            n for n in module.weak_declarations() if n not in served or needs_library(n)
        }
        self._intrinsics: dict[str, Builtin] = {
            "memcpy": lambda target, source, size, _: memory.copy(target, source, size),
            "memmove": lambda target, source, size, _: memory.copy(target, source, size),
            "memset": lambda target, byte, size, _: memory.fill(target, byte, size),
            "stacksave": lambda: len(self._stack),
            "stackrestore": lambda mark: self._leave(mark, 0),
            "gcroot": lambda slot, _: memory.store(slot, word, 0),
            "sideeffect": lambda: None,
            "trap": _trap,
        }
        self._names: dict[str, Any] = {
            "steps": 0,
            "next_check": 0,
            "check_limits": self._check_limits,
            "enter": self._enter,
            "leave": self._leave,
            "alloca": self._alloca,
            "load": memory.load,
            "store": memory.store,
            "read": memory.read,
            "copy": memory.copy,
            "unwritten": self._note_unwritten,
            "unreachable": _unreachable,
            "callee_at": self._callee_at,
            "va_start": partial(varargs.start, memory, self.layout),
            "activations": count(1),
            "set_jump": self._set_jump,
            "land": self._land,
            "LongJumpError": long_jumps.LongJumpError,
        }
        self._addresses: dict[Symbol, int] = {}
        self._functions: dict[int, Function] = {}
        self._callees: dict[tuple[int, Instr], Builtin] = {}
        self._uninitialised: list[Global] = []
        self._untranslated: list[Function] = []
        self._missing: list[str] = []
        self._lines: dict[str, list[Instr | None]] = {}

    @property
    def steps(self) -> int:
        """The instructions run so far."""
        return int(self._names["steps"])

    def run_main(self) -> int:
        main = self._module.functions.get("main")
        if main is None or not main.blocks:
            raise CannotRunError.without_main()
        first = [function for _, function in startup.constructors(self._module)]
        last = [function for _, function in reversed(startup.destructors(self._module))]
        for function in (main, *first, *last):
            self._address_of(function)
        self._load_all_reachable()
        if self._missing:
            self._refuse_missing()
        self._heap.limit = heap_limit(self._options, self._limits, self._global_bytes)
        try:
            for function in first:
                self._start(function)
            status = self._start(main)
        except ExitError as exit_:
            if exit_.at_once:
                raise
            status = exit_.status
        self._process.run_exit_handlers()
        for function in last:
            self._start(function)
        return status if isinstance(status, int) else 0

    def _refuse_missing(self) -> None:
        raise CannotRunError.beyond_interp(", ".join(f"`{n}`" for n in sorted(self._missing)))

    def _start(self, function: Function) -> Datum:
        """Call a function as the C library's start-up code does."""
        if not function.blocks:
            raise CannotRunError.without_symbols([function.name])
        return self._names[self.callable_name(function)](*self._arguments(function))

    def _arguments(self, main: Function) -> list[Datum]:
        """`argc`, `argv`, an empty `envp` and then zeros, for as many parameters as `main` has."""
        memory, word = self._memory, self.layout.pointer_bytes
        argv = memory.allocate(3 * word, "variable", zeroed=True)
        memory.store(argv, word, memory.allocate(len(_PROGRAM_NAME), "variable"))
        memory.write(memory.load(argv, word), _PROGRAM_NAME)
        given = chain((1, argv, argv + 2 * word), repeat(0))
        return [
            decode(type_, bits if is_scalar(type_) else 0, self.layout)
            for type_, bits in zip(main.signature.params, given, strict=False)
        ]

    def _load_all_reachable(self) -> None:
        while self._untranslated or self._uninitialised:
            if self._uninitialised:
                self._initialise(self._uninitialised.pop())
                continue
            function = self._untranslated.pop()
            name, translator = self.callable_name(function), self._translator(function)
            exec(compile(translator.translate(name), name, "exec"), self._names)
            self._lines[name] = translator.instrs

    def _translator(self, function: Function) -> Translator:
        return Translator(function, self)

    def instr_running(self, frames: Iterable[tuple[FrameType, int]]) -> Instr | None:
        """The instruction being run by the first of these frames that is translated code."""
        for frame, line in frames:
            if frame.f_globals is self._names:
                instr = self._lines[frame.f_code.co_filename][line - 1]
                if instr:
                    return instr
        return None

    # What the translator asks for

    def bind(self, value: object) -> str:
        name = f"k{len(self._names)}"
        self._names[name] = value
        return name

    def constant(self, constant: Constant) -> Datum:
        return constant_value(constant, self._address_of, self.layout)

    def callable_name(self, function: Function) -> str:
        return f"f{self._address_of(function)}"

    def _address_of(self, symbol: Symbol) -> int:
        if symbol not in self._addresses:
            if symbol.name in self._absent:
                self._addresses[symbol] = 0
            elif isinstance(symbol, Global):
                self._addresses[symbol] = self._place_global(symbol)
            elif isinstance(symbol, Function):
                self._addresses[symbol] = self._place_function(symbol)
        return self._addresses[symbol]

    def _place_function(self, function: Function) -> int:
        address = self._memory.allocate(0, "function")
        self._functions[address] = function
        if function.blocks:
            self._untranslated.append(function)
        elif own := replacement(self._module, function.name):
            call = partial(self._call_back, self._address_of(own))
            self._builtins[function.name] = lambda first, *rest: call(first, *rest[-1:])
        elif not function.intrinsic and function.name not in self._builtins:
            self._missing.append(function.name)
        return address

    def _place_global(self, variable: Global) -> int:
        size = self.layout.size(variable.value_type)
        self._global_bytes += size if variable.init else 0
        if self._global_bytes > self._limits.heap_bytes:
            raise LimitError(globals_message(self._global_bytes, self._limits))
        address = self._memory.allocate(size if variable.init else 8, "global", zeroed=True)
        if variable.init:
            self._uninitialised.append(variable)
        elif variable.name in _VARIABLES:
            self._memory.store(address, 8, _VARIABLES[variable.name])
        else:
            self._missing.append(variable.name)
        return address

    def _initialise(self, variable: Global) -> None:
        address, type_ = self._addresses[variable], variable.value_type
        if variable.init and not isinstance(variable.init, ConstZero):
            bits = encode(type_, self.constant(variable.init), self.layout)
            self._memory.store(address, self.layout.store_size(type_), bits)
        if variable.constant:
            self._memory.locate(address, 0, "read")[0].kind = "constant"

    # What the translated code calls

    def _callee_at(self, address: int, call: Instr) -> Builtin:
        key = (address, call)
        callee = self._callees.get(key)
        if callee is None:
            callee = self._callees[key] = self._find_callee(*key)
        return callee

    def _find_callee(self, address: int, instr: Instr) -> Builtin:
        call = function_type(instr.type, (arg.type for arg in instr.args[1:]))
        function = self._functions.get(address)
        if function is None:
            raise UndefinedError("a call through a pointer that is no function's address")
        callee: Builtin
        if function.blocks:
            callee = self._names[self.callable_name(function)]
            fits = fits_definition(call, function.signature, self.layout)
            fixed = byval_positions(instr.attrs[1 : 1 + len(function.params)])
            if fixed != byval_positions(param.attrs for param in function.params):
                raise UndefinedError(f"this call and {function.ref} disagree on what is `byval`")
            if function.signature.variadic:
                callee = partial(self._call_variadic, callee, instr, len(function.params))
        else:
            callee = self._intrinsics.get(function.intrinsic or "") or self._builtins[function.name]
            builtin, seen = callee, call
            if self.layout.pointer_bytes == 4 and not function.intrinsic:
                assert isinstance(instr.element, FunctionType)
                callee, seen = taking_pairs(function.name, builtin, call, len(instr.element.params))
            fits = fits_builtin(seen, builtin)
        if not fits:
            raise UndefinedError(f"{function.ref} cannot be called as `{call}`")
        return callee

    def _call_back(self, address: int, *args: int) -> int:
        """For the library: `qsort` calls a comparison, and `exit` the handlers."""
        function = self._functions.get(address)
        if function is None:
            raise UndefinedError("a call through a pointer that is no function's address")
        signature = function.signature
        if len(signature.params) > len(args) or not all(map(is_scalar, signature.params)):
            raise UndefinedError(f"the library cannot call {function.ref}, which is `{signature}`")
        name = self.callable_name(function)
        callee = self._names[name] if function.blocks else self._builtins[function.name]
        result = callee(*args[: len(signature.params)])
        return result if isinstance(result, int) else 0

    def _call_variadic(self, callee: Builtin, call: Instr, fixed: int, *args: Datum) -> Datum:
        """The callee gets the address of the extra arguments in their place."""
        data, first = varargs.pack(call, args[fixed:], self._memory, self.layout)
        mark = len(self._stack)
        area = self._alloca(len(data))
        self._memory.write(area, data)
        result = callee(*args[:fixed], area + first)
        self._leave(mark, 0)
        return result

    def _set_jump(self, buffer: int, activation: int, piece: int) -> None:
        landing = long_jumps.Landing(activation, piece, len(self._stack), self._stack_bytes)
        long_jumps.save(self._memory, buffer, landing)

    def _land(self, jump: long_jumps.LongJumpError, activation: int) -> tuple[int, int]:
        """Where to go on and what `setjmp` gives, if the jump is for this call of the function."""
        if jump.landing.activation != activation:
            raise jump
        self._leave(jump.landing.slots, 0)
        self._stack_bytes = jump.landing.stack_bytes
        return jump.landing.piece, jump.value

    def _enter(self, size: int) -> int:
        self._stack_bytes += size
        if self._stack_bytes > self._limits.stack_bytes:
            raise FaultError(overflow_message(self._limits.stack_bytes))
        return len(self._stack)

    def _alloca(self, size: int) -> int:
        self._enter(size + 16)
        self._stack.append(self._memory.allocate(size, "variable"))
        return self._stack[-1]

    def _leave(self, mark: int, size: int) -> None:
        while len(self._stack) > mark:
            size += self._memory.release(self._stack.pop()) + 16
        self._stack_bytes -= size

    def _check_limits(self) -> None:
        self._console.check_limits()
        if self._max_steps and self.steps > self._max_steps:
            raise LimitError(f"the program ran past the limit of {self._max_steps} steps")
        self._names["next_check"] = self.steps + _STEPS_BETWEEN_CHECKS

    def _note_unwritten(self) -> None:
        if self.first_unwritten_read is None:
            self.first_unwritten_read = self.instr_running(
                traceback.walk_stack(inspect.currentframe())
            )
