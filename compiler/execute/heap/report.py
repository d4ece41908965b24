"""What happened on a run's heap. Its size is bounded, however long the run.

Links store these for good: add a field only with a default, and never change a field's meaning.
"""

from typing import Literal

from msgspec import Struct

Reason = Literal["poll", "allocation", "request"]


class Sample(Struct, kw_only=True):
    """One collection on the chart. Time is measured in bytes allocated."""

    number: int  # from 1
    reason: Reason
    line: int  # the source line being executed; 0 if unknown
    allocated: int
    before: int  # bytes in objects, dead or alive
    after: int = 0
    heap: int  # bytes in the pages that held them


class Pointer(Struct, kw_only=True):
    """A root or a field, and what it led to."""

    name: str
    place: str = ""
    value: int
    target: int | None = None  # the address of the object that it points into


class Frame(Struct, kw_only=True):
    function: str
    line: int
    return_address: int
    size: int
    in_runtime: bool
    roots: list[Pointer]
    more_roots: int = 0


class HeapObject(Struct, kw_only=True):
    address: int
    type: str
    line: int  # that allocated it
    size: int  # of its cell
    text: str | None = None  # of a string, perhaps cut short
    length: int | None = None  # of a string or a vector
    fields: list[Pointer] = []
    more_fields: int = 0


class Group(Struct, kw_only=True):
    """The objects of one type from one line."""

    type: str
    line: int
    live: int = 0
    live_bytes: int = 0
    garbage: int = 0
    garbage_bytes: int = 0


class PageMap(Struct, kw_only=True):
    cell: int  # the size of each cell; a large object is one cell
    cells: str  # `L` live, `G` garbage, `.` free


class Collection(Struct, kw_only=True):
    """The heap between marking and sweeping."""

    sample: Sample
    frames: list[Frame]  # innermost first
    frames_walked: int
    other_roots: list[Pointer]  # globals, and what the allocating call holds
    reachable: list[HeapObject]  # those nearest to the roots
    live_strings: list[HeapObject]
    garbage_strings: list[HeapObject]
    groups: list[Group]  # all objects, strings too
    pages: list[PageMap]  # the first ones
    page_count: int
    more_globals: int = 0  # roots beyond those in `other_roots`


class HeapReport(Struct, kw_only=True):
    collections: int
    samples: list[Sample]  # of a long run, only every nth collection
    allocated: int  # at the end
    used: int
    details: list[Collection]
