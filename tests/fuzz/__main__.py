"""Fuzzes a reader of users' text with atheris: `python -m tests.fuzz rx FOLDER [--seconds 600]`.

A fuzzer is a module with `seeds()`, `mutator(seeds)` and `check(text)`, which raises on a fault.
A run carries on past faults, and keeps the shortest input for each in FOLDER/findings. The inputs
that reached new code go to FOLDER/corpus, where the next run starts. `--replay` only checks both.
"""

import argparse
import hashlib
import importlib
import os
import random
import signal
import sys
import time
import traceback
from pathlib import Path

from tests.support import ROOT

# The packages whose coverage guides each fuzzer.
GUIDES = {
    "rx": ["compiler.frontend.rx", "compiler.frontend.lookalikes"],
    "ir": ["compiler.frontend.llvm_ir", "compiler.ir.typing_rules", "compiler.analysis.verifier"],
    "assembly": ["compiler.frontend.assembly", "compiler.backend.riscv.assembler"],
    "logs": ["compiler.llvm.logs", "compiler.frontend.dump"],
    "small": [
        "app",
        "compiler.frontend.c.flags",
        "compiler.frontend.languages",
        "compiler.llvm.optimizer",
    ],
}
HANG_SECONDS = 10  # of processor time, for one input
MAX_BYTES = 30_000


class Hang(BaseException):
    """Not an Exception, which the compiler would catch."""


class Findings:
    def __init__(self, check, folder):
        self.check, self.folder = check, folder
        self.shortest, self.inputs = {}, 0
        signal.signal(signal.SIGPROF, self._interrupt)

    def _interrupt(self, *_):
        raise Hang

    def try_input(self, data):
        self.inputs += 1
        try:
            signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
            self.check(data.decode(errors="replace"))
        except (Exception, Hang) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._keep(data, error)
        signal.setitimer(signal.ITIMER_PROF, 0)

    def _keep(self, data, error):
        """Faults are told apart by their type and the last places in our code that they passed."""
        while error.__cause__:
            error = error.__cause__
        frames = traceback.extract_tb(error.__traceback__)
        ours = [f for f in frames if f.filename.startswith(str(ROOT)) and ".venv" not in f.filename]
        places = " ".join(f"{Path(f.filename).name}:{f.lineno}" for f in ours[-2:])
        kind = f"{type(error).__name__} at {places} {getattr(error, 'kind', '')}"
        if kind not in self.shortest:
            print(f"FAULT {kind}: {str(error)[:200]}", flush=True)
        elif len(data) >= self.shortest[kind]:
            return
        self.shortest[kind] = len(data)
        name = hashlib.sha256(kind.encode()).hexdigest()[:8]
        (self.folder / name).write_bytes(data)
        why = "".join(traceback.format_exception(error, limit=-12))
        (self.folder / f"{name}.why").write_text(why, errors="replace")

    def finish(self, started):
        spent = processor_seconds() - started
        print(f"{self.inputs} inputs in {spent:.0f} s, {len(self.shortest)} faults", flush=True)
        os._exit(bool(self.shortest))  # libFuzzer has no other way out


def processor_seconds():
    children = os.times()
    return time.process_time() + children.children_user + children.children_system


def replay(name, folder):
    findings = Findings(importlib.import_module(f"tests.fuzz.{name}").check, folder / "findings")
    started = processor_seconds()
    for path in sorted(folder.glob("*/*")):
        if not path.suffix:
            findings.try_input(path.read_bytes())
    findings.finish(started)


def fuzz(name, folder, seconds):
    import atheris

    # atheris includes only whole top-level packages, so the rest of them is excluded by name.
    paths = (path for top in ("app", "compiler") for path in (ROOT / top).rglob("*.py"))
    names = (".".join(path.relative_to(ROOT).with_suffix("").parts) for path in sorted(paths))
    modules = [name.removesuffix(".__init__") for name in names]
    others = [module for module in modules if not module.startswith(tuple(GUIDES[name]))]
    atheris.instrument_imports(include=["app", "compiler"], exclude=others).__enter__()
    fuzzer = importlib.import_module(f"tests.fuzz.{name}")
    seeds = [seed for seed in fuzzer.seeds() if len(seed.encode()) < MAX_BYTES]
    mutate, findings = fuzzer.mutator(seeds), Findings(fuzzer.check, folder / "findings")
    started = processor_seconds()

    def mutated(data, max_size, seed):
        """Mostly by whole tokens, since changed bytes seldom get past the first line."""
        rng = random.Random(seed)
        if rng.random() < 0.08:
            return atheris.Mutate(data, min(max_size, len(data) + 64))
        fresh = len(data) < 10 or rng.random() < 0.4
        text = rng.choice(seeds) if fresh else data.decode(errors="replace")
        return mutate(text, rng).encode(errors="replace")[:max_size]

    def one(data):
        findings.try_input(data)
        if processor_seconds() - started >= seconds:
            findings.finish(started)

    flags = ["-len_control=0", f"-max_len={MAX_BYTES}", "-timeout=120", "-rss_limit_mb=8000"]
    flags.append(f"-artifact_prefix={folder}/findings/")
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *flags], one, custom_mutator=mutated)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzer", choices=GUIDES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=600, help="of processor time")
    parser.add_argument("--replay", action="store_true")
    args = parser.parse_args()
    for part in ("corpus", "findings"):
        (args.folder / part).mkdir(parents=True, exist_ok=True)
    if args.replay:
        replay(args.fuzzer, args.folder)
    else:
        fuzz(args.fuzzer, args.folder, args.seconds)


if __name__ == "__main__":
    main()
