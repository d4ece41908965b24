"""The errors with which the server refuses a request. Their messages are for the visitor."""

from typing import ClassVar


class RefusalError(Exception):
    status: ClassVar[int]

    def __init__(self, message: str, limit: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.limit = limit  # the name of the setting that was reached


class ForbiddenError(RefusalError):
    status = 403


class NotFoundError(RefusalError):
    status = 404


class ConflictError(RefusalError):
    status = 409


class GoneError(RefusalError):
    """Another version of the compiler made this compilation: compile its source again."""

    status = 410


class TooLargeError(RefusalError):
    status = 413


class InvalidError(RefusalError):
    status = 422


class JobFailedError(InvalidError):
    """A job raised, or passed its time or memory limit."""


class UnavailableError(RefusalError):
    """The queue is full, a worker died or the store cannot be written: the same may work later."""

    status = 503
    retry_after = 5


class StoreFullError(UnavailableError):
    retry_after = 3600
