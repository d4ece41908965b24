"""What an operator can set. Each field is read from the environment as PHISCOPE_NAME."""

import os
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from app.limits import LIMIT_NAMES, ServerLimits
from compiler.support.diagnostics import UsageError
from compiler.support.limits import MIB

_LIMITS = ServerLimits()


def _default_database() -> str:
    return f"sqlite:///{user_data_path('phiscope') / 'phiscope.db'}"


def _default_workers() -> int:
    """One more than the cores, since the oldest task keeps its slot however long it takes."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 16) + 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PHISCOPE_", frozen=True)

    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    public_url: str = ""
    root_path: str = ""
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    plugins: tuple[Path, ...] = ()

    database: str = Field(default_factory=_default_database)
    link_store_bytes: PositiveInt = 4096 * MIB
    scratch_store_bytes: PositiveInt = 1024 * MIB
    answer_store_bytes: PositiveInt = 256 * MIB
    source_expiry_hours: PositiveFloat = 24
    room_expiry_hours: PositiveFloat = 12
    mark_expiry_days: PositiveFloat = 30
    rooms: PositiveInt = 1000
    followers: PositiveInt = 5000

    workers: PositiveInt = Field(default_factory=_default_workers)
    queue: PositiveInt = 512
    queue_per_client: PositiveInt = 128
    cache_bytes: PositiveInt = 128 * MIB

    source_bytes: PositiveInt = _LIMITS.source_bytes
    dump_bytes: PositiveInt = _LIMITS.dump_bytes
    stdin_bytes: PositiveInt = _LIMITS.stdin_bytes
    output_bytes: PositiveInt = _LIMITS.output_bytes
    nesting: PositiveInt = _LIMITS.nesting
    vector_bits: PositiveInt = _LIMITS.vector_bits
    passes: PositiveInt = _LIMITS.passes
    clang_seconds: PositiveFloat = _LIMITS.clang_seconds
    clang_bytes: PositiveInt = _LIMITS.clang_bytes
    stack_bytes: PositiveInt = _LIMITS.stack_bytes
    heap_bytes: PositiveInt = _LIMITS.heap_bytes
    run_seconds: PositiveFloat = _LIMITS.run_seconds
    proof_seconds: PositiveFloat = _LIMITS.proof_seconds
    compile_seconds: PositiveFloat = _LIMITS.compile_seconds
    compile_bytes: PositiveInt = _LIMITS.compile_bytes

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("public_url")
    @classmethod
    def _whole_address(cls, value: str) -> str:
        url = urlsplit(value)
        if value and not (url.scheme in ("http", "https") and url.hostname):
            raise ValueError("it must be a whole address, such as https://example.edu/phiscope")
        return value.rstrip("/")

    @field_validator("root_path")
    @classmethod
    def _one_leading_slash(cls, value: str, earlier: ValidationInfo) -> str:
        path = value or urlsplit(earlier.data.get("public_url", "")).path
        return f"/{path.strip('/')}".rstrip("/")

    @property
    def limits(self) -> ServerLimits:
        return ServerLimits(**{name: getattr(self, name) for name in LIMIT_NAMES})


def load_settings(**given: Any) -> Settings:
    """What is None or not given comes from the environment, or is the default."""
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        problems = (f"the setting `{p['loc'][0]}`: {p['msg']}" for p in error.errors())
        raise UsageError("; ".join(problems)) from None
    except SettingsError:  # the only one that is read as JSON
        raise UsageError('the setting `plugins` must be a JSON list, such as ["mine.py"]') from None
