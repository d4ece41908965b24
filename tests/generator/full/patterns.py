"""Random patterns, and the arms of a `match` that covers its type."""

from tests.generator.full.literals import CHARS, Literals
from tests.generator.full.scopes import Variable
from tests.generator.full.types import BOOL, CHAR, INTEGERS, STR, USIZE, limits


class Patterns(Literals):
    """`mode` is how the value is matched: "", "&" or "&mut ". `bound` gets the variables."""

    def binding(self, type_, mode, bound):
        if bound is None:
            return "_"
        name, prefix = self.fresh("b"), "" if mode else self.pick("", "", "", "mut ", "ref ")
        writable = mode == "&mut " or prefix == "mut "
        bound.append(Variable(name, type_, writable, bool(mode) or prefix == "ref "))
        return prefix + name

    def pattern(self, type_, mode, bound, depth=3, *, refutable=True):
        if depth == 0 or (depth < 3 and self.chance(0.3)):
            return self.binding(type_, mode, bound) if self.chance(0.8) else "_"
        if refutable and self.chance(0.15):
            return f"({self._alternatives(type_, mode, bound, depth)})"
        if refutable and bound is not None and self.chance(0.12):
            return f"{self.binding(type_, mode, bound)} @ {self.pattern(type_, mode, None, depth)}"
        variants = self.definitions.variants(type_)
        if len(variants) == 1 or (variants and refutable):
            return self._variant(self.pick(*variants), mode, bound, depth, refutable)
        if type_.head in ("Array", "slice"):
            return self._elements(type_, mode, bound, depth, refutable)
        return (refutable and self._constant(type_, mode)) or self.binding(type_, mode, bound)

    def _variant(self, variant, mode, bound, depth, refutable):
        kept = len(variant.fields) - (bool(variant.fields) and self.chance(0.2))
        from_end = not variant.is_named and self.chance(0.5)
        fields = variant.fields[len(variant.fields) - kept :] if from_end else variant.fields[:kept]
        parts = [self.pattern(f, mode, bound, depth - 1, refutable=refutable) for f in fields]
        if kept == len(variant.fields):
            return variant.spell(parts)
        if variant.is_named:
            labelled = [f"f{n}: {part}" for n, part in enumerate(parts)]
            return f"{variant.path} {{ {', '.join([*labelled, '..'])} }}"
        return variant.spell(["..", *parts] if from_end else [*parts, ".."])

    def _elements(self, type_, mode, bound, depth, refutable):
        count = self.pick(0, 1, 2, 2, 3)
        parts = [
            self.pattern(type_.args[0], mode, bound, depth - 1, refutable=refutable)
            for _ in range(count)
        ]
        is_slice = type_.head == "slice"
        if self.chance(0.6) or (count < 3 and not is_slice):
            named = is_slice and bound is not None and self.chance(0.5)
            rest = f"{self.binding(type_, mode, bound)} @ .." if named else ".."
            parts.insert(self.random.randint(0, count), rest)
        return f"[{', '.join(parts)}]"

    def _constant(self, type_, mode):
        if type_.head in INTEGERS or type_ == USIZE:
            low, high = sorted((self.number(type_), self.number(type_)))
            ranges = [f"{low}..={high}", f"({high}..)", f"..={low}"]
            ranges += [f"{low}..{high}"] * (low < high)
            ranges += [f"{type_}::MIN..={high}"] * (limits(type_)[0] < 0)
            return self.pick(str(low), *ranges)
        if type_ == CHAR:
            low, high = sorted(self.random.sample(range(len(CHARS)), 2))
            return self.pick(CHARS[low], f"{CHARS[low]}..={CHARS[high]}")
        return self.literal(type_) if type_ == BOOL or (type_ == STR and not mode) else None

    def _alternatives(self, type_, mode, bound, depth):
        """Where two fields have one type, each alternative binds another to the same name."""
        fields = [(v, n) for v in self.definitions.variants(type_) for n in range(len(v.fields))]
        if fields and bound is not None:
            variant, index = self.pick(*fields)
            shared = variant.fields[index]
            alike = [(v, n) for v, n in fields if v.fields[n] == shared]
            if len(alike) > 1:
                name, options = self.binding(shared, mode, bound), []
                for variant, index in self.random.sample(alike, 2):
                    parts = [self.pattern(part, mode, None, depth - 1) for part in variant.fields]
                    options.append(variant.spell([*parts[:index], name, *parts[index + 1 :]]))
                return " | ".join(options)
        return " | ".join(self.pattern(type_, mode, None, depth) for _ in range(2))

    def arms(self, type_, mode, guard, body):
        """`guard` and `body` write their text with the arm's variables in scope."""
        arms, variants = [], self.definitions.variants(type_)
        last = variants if variants and len(variants) < 4 and self.chance(0.5) else [None]
        for closing in [False] * self.pick(1, 2, 2, 3) + last:
            bound = []
            if closing is None:
                head = self.pick("_", "_", None) or self.binding(type_, mode, bound)
            elif closing:
                head = self._variant(closing, mode, bound, 2, False)
            else:
                head = self.pattern(type_, mode, bound)
                if self.chance(0.35):
                    with self.scope(bound, frozen=True):
                        head += f" if {guard()}"
            with self.scope(bound):
                arms.append(f"{head} => {body()}")
        return arms
