"""The ways in which an interpreted program ends early."""


class ExitError(Exception):
    def __init__(self, status: int, at_once: bool = False) -> None:
        self.status = status
        self.at_once = at_once  # without exit handlers and destructors


class StopError(Exception):
    """Without a `line`, it is that of the instruction that was running."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class LimitError(StopError):
    """The program needs more time, memory, input or output than it may have."""


class FaultError(StopError):
    """A check of the program's own failed, or it aborted."""


class UndefinedError(FaultError):
    """Undefined behaviour, which a compiled program might not notice."""
