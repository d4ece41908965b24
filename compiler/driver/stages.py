"""Runs the stages of a compilation, of whatever form: names, times, records and verifies each."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from compiler.analysis.verifier import InvalidIRError
from compiler.support.diagnostics import SourceError, UsageError
from compiler.support.isolation import clock
from compiler.support.options import Options
from compiler.trace.manifest import Failure, Phase
from compiler.trace.recorder import Notes, Recorder, Snapshot


class StageError(Exception):
    """A stage raised, or left code that does not verify."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(f"`{failure.stage}` failed: {failure.message}")
        self.failure = failure


class StopRequestedError(Exception):
    """The stage that the caller wanted to stop after has finished."""


def _key(name: str, run: int) -> str:
    return name if run == 1 else f"{name}.{run}"


class Driver:
    """Without a recorder nothing is kept, which is how a program is compiled just to run it."""

    def __init__(
        self,
        options: Options,
        recorder: Recorder | None,
        stop_after: str | None,
        on_start: Callable[[str], None] | None,
        on_work: Callable[[str], None] | None,
    ) -> None:
        self.options = options
        self.recorder = recorder
        self.notes = Notes()
        self._stop_after = stop_after
        self._on_start = on_start
        self._on_work = on_work
        self._runs: Counter[str] = Counter()

    @contextmanager
    def stage(
        self,
        name: str,
        phase: Phase,
        snapshot: Callable[[], Snapshot],
        verify: Callable[[], object] | None = None,
        *,
        distrust: bool = False,
    ) -> Iterator[None]:
        """Run the body as one stage: recorded first, then verified, so that a fault can be seen.

        What we `distrust`, such as pasted IR and plugins, is verified even without the option.
        """
        key = _key(name, self._runs[name] + 1)
        if self._on_start:
            self._on_start(key)
        self.notes = Notes()
        started = clock.now()
        try:
            yield
            self._runs[name] += 1
            seconds = clock.now() - started
            if self.recorder:
                self.recorder.record(key, name, phase, seconds, snapshot(), self.notes)
            if verify and (distrust or self.options.verify):
                verify()
        except (SourceError, MemoryError):
            raise
        except InvalidIRError as error:
            raise StageError(Failure(key, str(error), error.function, error.ids)) from error
        except Exception as error:
            raise StageError(Failure(key, f"{type(error).__name__}: {error}")) from error
        if key == self._stop_after:
            raise StopRequestedError

    def begin_work(self, name: str) -> None:
        """Announce long work outside any stage, so that the last stage is not blamed for it."""
        if self._on_work:
            self._on_work(name)

    def count_stages(self, names: Iterable[str]) -> None:
        """Number the coming stages as if these had run."""
        self._runs.update(names)

    def check_stop_was_reached(self) -> None:
        if self._stop_after is not None:
            keys = [_key(name, run + 1) for name, runs in self._runs.items() for run in range(runs)]
            raise UsageError(
                f"there is no stage `{self._stop_after}`; there are: {', '.join(keys)}"
            )
