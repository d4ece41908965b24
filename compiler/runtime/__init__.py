"""The code that every program is linked with: Rx source, compiled once for each target and kept."""

from functools import cache
from pathlib import Path

from compiler import pipeline
from compiler.driver.context import Context
from compiler.frontend.rx import RxFrontEnd
from compiler.link.objects import ObjectCode
from compiler.support.disk_cache import kept_on_disk
from compiler.support.options import Options, Syntax, TargetName
from compiler.targets import DEFAULT_TARGET, TARGETS
from compiler.trace.manifest import Manifest
from compiler.trace.recorder import Recorder
from compiler.trace.rows import Listing

_WORD = """
type word = u{bits};
type signed_word = i{bits};
type pair = u{pair_bits};
type signed_pair = i{pair_bits};
const WORD: word = {bytes};
const WORD_BITS: word = {bits};
"""


def runtime_source(target: TargetName = DEFAULT_TARGET) -> str:
    """The runtime is one program, whose files share a scope. A `word` holds an address."""
    folder, record = Path(__file__).parent, TARGETS[target]
    bits = record.word_bits
    paths = [
        *sorted(folder.glob("*.rx")),
        folder / ("narrow" if bits < 64 else "wide") / "divide.rx",
    ]
    word = _WORD.format(bits=bits, pair_bits=2 * bits, bytes=record.word_bytes)
    return "\n".join([*(path.read_text("utf-8") for path in paths), word])


@cache
def runtime_object(target: TargetName) -> ObjectCode:
    options = Options(target=target, unchecked=True)
    return kept_on_disk(f"runtime-{target}", ObjectCode, lambda: _build(Context(options)))


def runtime_assembly(target: TargetName, syntax: Syntax) -> list[Listing]:
    def record() -> list[Listing]:
        options = Options(target=target, syntax=syntax, unchecked=True)
        recorder = Recorder(Manifest(language="rx", options=options))
        _build(Context(options, recorder=recorder))
        return recorder.trace.listings("asm")

    return kept_on_disk(f"runtime-{target}-{syntax}", list[Listing], record)


def _build(ctx: Context) -> ObjectCode:
    module = pipeline.read(RxFrontEnd(runtime_source(ctx.options.target), ctx, dialect=True))
    # The table's own rows, without plugins: a broken one must not break the runtime too.
    pipeline.run(pipeline.OPTIMIZER, pipeline.Unit(module, ctx))
    return pipeline.generate(module, ctx)
