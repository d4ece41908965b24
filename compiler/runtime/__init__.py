"""The code that every program is linked with: Rx source, compiled once for each target and kept."""

from compiler.runtime.build import runtime_object, runtime_source

__all__ = ["runtime_object", "runtime_source"]
