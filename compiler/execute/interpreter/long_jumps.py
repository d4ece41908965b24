"""`setjmp` and `longjmp`. The jump is an exception, which the function that set it catches."""

from typing import NamedTuple, NoReturn

from compiler.execute.interpreter.memory import Memory
from compiler.execute.interpreter.stops import UndefinedError

JUMPERS = ("longjmp", "_longjmp", "siglongjmp", "__longjmp_chk")


class Landing(NamedTuple):
    """What a `jmp_buf` holds, in 8 bytes each."""

    activation: int  # a number for one call of the function
    piece: int  # of its translated code: the one that follows the `setjmp`
    slots: int  # the height of the stack
    stack_bytes: int


class LongJumpError(UndefinedError):
    """It is only an error if nothing catches it."""

    def __init__(self, landing: Landing, value: int) -> None:
        super().__init__("a `longjmp` without a `setjmp` whose function is still running")
        self.landing = landing
        self.value = value


def save(memory: Memory, buffer: int, landing: Landing) -> None:
    for index, field in enumerate(landing):
        memory.store(buffer + 8 * index, 8, field)


def jump(memory: Memory, buffer: int, value: int) -> NoReturn:
    fields = (memory.load(buffer + 8 * index, 8) for index in range(len(Landing._fields)))
    raise LongJumpError(Landing(*fields), value or 1)
