"""The processor that LLVM compiles for: the target's, or that of `triple`, `cpu` and `features`."""

from typing import NamedTuple

from compiler.support.options import Options, target_of_triple
from compiler.targets import TARGETS, Target, TargetName


class Processor(NamedTuple):
    triple: str
    cpu: str
    features: str
    abi: str
    target_name: TargetName | None
    title: str

    @property
    def target(self) -> Target | None:
        """The one whose linker and runtime serve its code, if any's do."""
        return TARGETS[self.target_name] if self.target_name else None

    @property
    def architecture(self) -> str:
        return self.triple.partition("-")[0]

    @property
    def is_baseline(self) -> bool:
        return self.target_name is not None and self == baseline(self.target_name)


def baseline(name: TargetName) -> Processor:
    target = TARGETS[name]
    llvm = target.llvm
    return Processor(llvm.triple, llvm.cpu, llvm.features, llvm.abi, name, target.title)


def feature_list(features: str) -> list[str]:
    """Each with its sign: `avx2` is `+avx2`."""
    words = features.replace(",", " ").split()
    return [word if word[0] in "+-" else f"+{word}" for word in words]


def processor_of(options: Options) -> Processor:
    usual = baseline(options.target)
    if options.lane != "llvm":
        return usual
    if options.triple and not target_of_triple(options.triple):
        triple = options.triple + "-unknown-linux-gnu" * ("-" not in options.triple)
        architecture = triple.partition("-")[0]
        related = next((name for name in TARGETS if name == architecture), None)
        usual = baseline(related) if related else Processor("", "", "", "", None, "")
        usual = usual._replace(triple=triple, target_name=None, title=options.triple)
    chosen = feature_list(options.features)
    details = ", ".join(filter(None, [options.cpu * (options.cpu != usual.cpu), *chosen[:3]]))
    return usual._replace(
        cpu=options.cpu or usual.cpu,
        features=",".join([*feature_list(usual.features), *chosen]),
        title=f"{usual.title} ({details}{', …' * (len(chosen) > 3)})" if details else usual.title,
    )


def title_of(options: Options, target: TargetName) -> str:
    """The chosen processor stands in its target's place, and the other targets stay as they are."""
    return processor_of(options).title if target == options.target else TARGETS[target].title
