"""Turns the state after each stage into chunks and an entry in the manifest."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Raw, json
from msgspec.structs import replace

from compiler.trace.chunks import ChunkId, pack
from compiler.trace.manifest import Form, Manifest, Phase, Remark, Stage, Trace
from compiler.trace.rows import BlockRows, Listing


class Snapshot(NamedTuple):
    """The program after a stage. A Listing that is the same object is not stored again."""

    form: Form
    preamble: str
    listings: Iterable[Listing]
    library: Iterable[str] = ()  # it is enough to name a library function at its first stage


class Notes:
    """The remarks and attachments of the running stage."""

    def __init__(self) -> None:
        self.remarks: list[Remark] = []
        self.attachments: dict[str, dict[str, object]] = {}
        self.removed: dict[str, str] = {}
        self.next_ids: dict[str, int] = {}


class _Version(NamedTuple):
    listing: Listing
    chunk: ChunkId
    encoded: dict[int, Raw]  # each block's JSON, by the block's identity


def _added_and_removed(old: list[BlockRows], new: list[BlockRows]) -> tuple[int, int]:
    """A node of a tree that only stands at another depth has not changed."""
    if not old:
        return sum(len(block.rows) for block in new), 0
    texts = {row.id: row.text.lstrip() for block in old for row in block.rows}
    same = [texts.get(row.id) == row.text.lstrip() for block in new for row in block.rows]
    return same.count(False), len(texts) - same.count(True)


class Recorder:
    def __init__(self, manifest: Manifest, on_stage: Callable[[Trace], None] | None = None) -> None:
        self.manifest = manifest
        self.chunks: dict[ChunkId, bytes] = {}
        self.trace = Trace(manifest, self.chunks)
        self._on_stage = on_stage
        self._latest: dict[str, _Version] = {}
        self._preamble: tuple[str, ChunkId] = ("", self.put(""))

    def put(self, value: object) -> ChunkId:
        chunk, data = pack(value)
        self.chunks[chunk] = data
        return chunk

    def _new_version(
        self, listing: Listing, old: _Version | None
    ) -> tuple[_Version, tuple[int, int]]:
        """A stage leaves most blocks alone. Only the others are encoded and compared."""
        known, old_blocks = (old.encoded, old.listing.blocks) if old else ({}, [])
        encoded, fresh = {}, []
        for block in listing.blocks:
            text = known.get(id(block))
            if text is None:
                text = Raw(json.encode(block))
                fresh.append(block)
            encoded[id(block)] = text
        chunk = self.put(replace(listing, blocks=list(encoded.values())))
        stale = [block for block in old_blocks if id(block) not in encoded]
        return _Version(listing, chunk, encoded), _added_and_removed(stale, fresh)

    def record(
        self, key: str, name: str, phase: Phase, seconds: float, snapshot: Snapshot, notes: Notes
    ) -> None:
        before, after, changed = self._latest, {}, {}
        stages = self.manifest.stages
        same_form = bool(stages) and stages[-1].form == snapshot.form
        for listing in snapshot.listings:
            old = before.get(listing.name)
            if old and (old.listing is listing or old.listing == listing):
                after[listing.name] = old
                continue
            after[listing.name], changed[listing.name] = self._new_version(listing, old)
        gone = [function for function in before if function not in after] if same_form else []
        changed.update({function: (0, len(before[function].listing.rows())) for function in gone})
        if snapshot.preamble != self._preamble[0]:
            self._preamble = (snapshot.preamble, self.put(snapshot.preamble))
        self._latest = after
        self.manifest.library = list(dict.fromkeys([*self.manifest.library, *snapshot.library]))
        stages.append(
            Stage(
                key=key,
                name=name,
                phase=phase,
                form=snapshot.form,
                seconds=round(seconds, 6),
                preamble=self._preamble[1],
                functions={function: version.chunk for function, version in after.items()},
                changed=changed,
                removed={f: notes.removed.get(f, f"removed by {name}") for f in gone},
                remarks=self.put(notes.remarks) if notes.remarks else None,
                next_ids=notes.next_ids,
                attachments={
                    title: {function: self.put(data) for function, data in by_function.items()}
                    for title, by_function in notes.attachments.items()
                },
            )
        )
        if self._on_stage:
            self._on_stage(self.trace)
