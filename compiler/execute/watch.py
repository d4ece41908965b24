"""How a view looks inside a simulated program while it runs, as a debugger would."""

from collections.abc import Callable, Mapping
from typing import Protocol


class Machine(Protocol):
    """The program, stopped before an instruction."""

    def read(self, address: int, size: int) -> bytes: ...

    def register(self, dwarf_number: int) -> int: ...

    def argument(self, index: int) -> int:
        """An integer argument of the function that is being entered."""
        ...


class Watcher(Protocol):
    """Lives in the simulator's process: only what `report` returns leaves it."""

    def breakpoints(self) -> Mapping[int, Callable[[Machine], None]]:
        """What to call each time that the program reaches an address."""
        ...

    def report(self, machine: Machine) -> bytes:
        """Called once, however the run ended. The bytes become `RunResult.watched`."""
        ...
