"""The ways in which an interpreted program ends early."""


class ExitError(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class FaultError(Exception):
    """A check of the program's own failed, or it aborted."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class UndefinedError(FaultError):
    """The program did something that has no meaning, which a compiled program might not notice."""


class LimitError(Exception):
    pass
