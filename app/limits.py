"""The server's limits, which a visitor can lower and never raise."""

from collections.abc import Mapping
from math import ceil

from msgspec.structs import replace

from app.errors import InvalidError, TooLargeError
from compiler.frontend.languages import size_limit_of
from compiler.support.limits import MIB, Limits

Lowered = Mapping[str, float]  # limits by name, as a visitor asks for them


class ServerLimits(Limits, frozen=True, kw_only=True):
    run_seconds: float = 10
    compile_seconds: float = 30
    compile_bytes: int = 1024 * MIB

    def lowered(self, wishes: Lowered) -> "ServerLimits":
        for name, value in wishes.items():
            self.check_lowers(name, value)
        whole = {name: ceil(v) for name, v in wishes.items() if not name.endswith("_seconds")}
        return replace(self, **{**wishes, **whole})

    def check_lowers(self, name: str, value: float) -> None:
        if name not in LIMIT_NAMES:
            raise InvalidError(f"There is no limit `{name}`: use {', '.join(LIMIT_NAMES)}.")
        highest = getattr(self, name)
        if not 0 < value <= highest:
            raise InvalidError(
                f"The limit `{name}` can be lowered, never raised: "
                f"choose more than 0 and at most {highest:,}.",
                name,
            )

    def check_source(self, text: str, language: str | None = None) -> None:
        name = size_limit_of(text, language)
        self.check_size(name, "The log" if name == "dump_bytes" else "The source", text)

    def check_size(self, name: str, what: str, text: str) -> None:
        size, highest = len(text.encode()), getattr(self, name)
        if size > highest:
            raise TooLargeError(
                f"{what} has {size:,} bytes; the limit `{name}` is {highest:,}.", name
            )


LIMIT_NAMES: tuple[str, ...] = ServerLimits.__struct_fields__
