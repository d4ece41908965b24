"""The options that pasted IR asks for: its `RUN:` line's pipeline, and the processor it names."""

import re
import shlex
from collections import Counter

from compiler.llvm.optimizer.positions import find
from compiler.llvm.processors import architecture
from compiler.support.diagnostics import Diagnostic, Offer, UsageError
from compiler.support.options import Options, target_of_triple, unused_llvm_options
from compiler.support.processor import feature_list, processor_of
from compiler.targets import TARGETS

_RUN = re.compile(r"(?m)^[ \t]*;+[ \t]*RUN:((?:.*\\\n)*.*)")
_CONTINUED = re.compile(r"\\\n[ \t]*;+[ \t]*RUN:")
_MOST_RUN_LINES = 3
_LONGEST_RUN_LINE = 20_000
_TRIPLE = r'(?m)^[ \t]*target triple\s*=\s*"([\w.-]{1,80})"'
_BARE_RISCV = re.compile(r"(riscv\d+)(?:-\w+){0,2}-elf")  # as courses write it; our targets run it
_CPU = r'"target-cpu"="([\w.+-]{1,80})"'
_FEATURES = r'"target-features"="([-+\w.,]*)"'
_INTRINSIC = r"@llvm\.(x86|aarch64|riscv|arm|ppc|s390|loongarch|wasm)\.(\w+)"
_ARCHITECTURES = {"x86": "x86_64", "riscv": "riscv64", "arm": "armv7", "ppc": "powerpc64le"}
_ARCHITECTURES |= {"s390": "s390x", "loongarch": "loongarch64", "wasm": "wasm32-unknown-unknown"}
# Where the second part of an intrinsic's name is not simply its feature's.
_NEEDS = {"sse41": "sse4.1", "sse42": "sse4.2", "aesni": "aes", "pclmulqdq": "pclmul"}
_NEEDS |= {"bmi": "bmi,bmi2", "avx512": "avx512f,avx512bw,avx512cd,avx512dq,avx512vl"}
_NEEDS |= {"crypto": "aes,sha2", "vcvtps2ph": "f16c", "sha256rnds2": "sha"}
# Front ends list these for every processor of the family.
_TAKEN_FOR_GRANTED = re.compile(
    r"\+(?:cmov|cx8|fxsr|mmx|sse|sse2|x87|64bit|32bit|i|m|f|d|relax|zicsr|zmmul|fp-armv8|neon|v8a)"
)


def unused_options(options: Options) -> list[Diagnostic]:
    names = ", ".join(f"`{name.replace('_', '-')}`" for name in unused_llvm_options(options))
    message = f"only LLVM's pipeline takes {names}, and it was not chosen"
    offer = Offer.of("Choose it", lane="llvm")
    return [Diagnostic(message, severity="notice", offer=offer)] if names else []


def offers_for(source: str, options: Options) -> list[Diagnostic]:
    return [*_run_lines(source, options), *_own_processor(source, options)]


def _run_lines(source: str, options: Options) -> list[Diagnostic]:
    found: dict[str, Diagnostic] = {}
    triple = written[1] if (written := re.search(_TRIPLE, source)) else ""
    for line in _RUN.finditer(source):
        wanted = _asked_of_opt(_CONTINUED.sub(" ", line[1])[:_LONGEST_RUN_LINE], triple)
        if (pipeline := wanted.get("llvm_pipeline")) and pipeline not in found:
            message = f"this file's `RUN:` line has the pipeline `{pipeline[:200]}`"
            offer = Offer.of("Run that pipeline", lane="llvm", **wanted)
            span = find(source, re.escape(line[0].partition("\n")[0]))
            found[pipeline] = Diagnostic(message, span, "notice", offer=offer)
        if len(found) == _MOST_RUN_LINES:
            break
    return [
        d for text, d in found.items() if (options.lane, options.llvm_pipeline) != ("llvm", text)
    ]


def _asked_of_opt(command: str, triple: str) -> dict[str, str]:
    """`-mcpu` and `-mattr` are for the module's own `triple`, unless the command has another."""
    try:
        words = shlex.split(command)
    except ValueError:
        return {}
    program = next((i for i, word in enumerate(words) if re.fullmatch(r"opt(-\d+)?", word)), None)
    rest = [] if program is None else words[program + 1 :]
    rest = rest[: rest.index("|")] if "|" in rest else rest
    names = {"passes": "llvm_pipeline", "p": "llvm_pipeline"}
    names |= {"mtriple": "triple", "mcpu": "cpu", "mattr": "features"}
    wanted = {}
    for word, following in zip(rest, [*rest[1:], ""], strict=False):
        flag, equals, value = word.lstrip("-").partition("=")
        if word.startswith("-") and flag in names:
            wanted[names[flag]] = value if equals else following
        elif re.fullmatch(r"--?O[0-3sz]", word):
            wanted["llvm_pipeline"] = f"default<{flag}>"
    if triple and wanted.keys() & {"cpu", "features"}:
        wanted.setdefault("triple", triple)
    if target := target_of_triple(wanted.get("triple", "")):
        wanted["target"] = target
    return wanted


def _own_processor(source: str, options: Options) -> list[Diagnostic]:
    written, intrinsics = re.search(_TRIPLE, source), re.findall(_INTRINSIC, source)
    cpus, lists = Counter(re.findall(_CPU, source)), re.findall(_FEATURES, source)
    if not (written or intrinsics or cpus or lists):
        return []
    family = _ARCHITECTURES.get(intrinsics[0][0], intrinsics[0][0]) if intrinsics else ""
    triple = written[1] if written else family or processor_of(options).triple
    bare_metal = _BARE_RISCV.fullmatch(triple)
    target = target_of_triple(triple := bare_metal[1] if bare_metal else triple)
    cpu = max(cpus, key=cpus.__getitem__, default="")
    cpu = "" if cpu in ("generic", target and TARGETS[target].llvm.cpu) else cpu
    # What one function lacks, another may need: so only what is switched on is kept.
    features = [each for each in feature_list(",".join(lists)) if each.startswith("+")]
    if not lists:
        features = feature_list(",".join(_needed_by(*each) for each in intrinsics))
    features = [each for each in dict.fromkeys(features) if not _TAKEN_FOR_GRANTED.fullmatch(each)]
    if cpu or features or not target:
        try:  # an older or newer LLVM has other names
            known = architecture(processor_of(Options(lane="llvm", triple=triple)).triple)
        except UsageError:
            return []
        cpu = cpu if cpu in known.cpus else ""
        features = [each for each in features if each[1:] in known.features]
    wanted = {"triple": "" if target else triple, "cpu": cpu, "features": ",".join(features)}
    theirs = processor_of(Options(lane="llvm", target=target or options.target, **wanted))  # type: ignore[arg-type]
    if theirs[:4] == processor_of(options)[:4]:
        return []
    if target:
        wanted["target"] = target
    if not theirs.is_baseline:
        wanted["lane"] = "llvm"
    span = find(source, _TRIPLE if written else f"{_INTRINSIC}|{_CPU}|{_FEATURES}")
    offer = Offer.of("Compile for that processor", **wanted)
    return [Diagnostic(f"this IR was made for {theirs.title}", span, "notice", offer=offer)]


def _needed_by(family: str, name: str) -> str:
    return "v" if family == "riscv" and name.startswith("v") else _NEEDS.get(name, name)
