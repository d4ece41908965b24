"""Changes a text by whole tokens, phrases and lines, which it takes from the seeds."""

import re
from collections import defaultdict

_TOKENS = re.compile(
    r"""\n|[ \t]*(?:"(?:\\.|[^"\\\n])*"|'\\?[^'\n]'|[%@!#.]?\w+"""
    r"|::|->|=>|&&|\|\||\.\.=?|[-+<>=!]=|.)"
)
_OPENING, _CLOSING = {"(", "[", "{"}, {")", "]", "}"}
_NUMBERS = [0, 1, 2, 3, 7, 8, 31, 32, 33, 63, 64, 65, 127, 128, 255, 256, 2047, 2048, 4096, 65536]
_NUMBERS += [2**bits + step for bits in (20, 31, 32, 63, 64, 128) for step in (-1, 0)]
_ODD = ["\0", "\t", "\f", "\r", "é", "²", "٣", "\u00a0", "\u2028", "😀", "\\", '"', "'", "9" * 5000]


def tokens_of(text):
    return _TOKENS.findall(text)


def _phrase_end(tokens, start):
    """Past the tokens from `start` to the next separator outside brackets."""
    depth = 0
    for at in range(start, min(len(tokens), start + 200)):
        token = tokens[at].strip(" \t")
        depth += (token in _OPENING) - (token in _CLOSING)
        if depth < 0 or (depth == 0 and token in (",", ";", "\n")):
            return at
    return start + 1


def _shape(token):
    """Tokens of one shape can often stand for each other."""
    return re.sub(r"[a-z_]+", "a", re.sub(r"[A-Z]\w*", "A", re.sub(r"\d+", "0", token.strip())))


class Mutator:
    """`phrases` stand in for an operand; a `?` in one is the operand that it replaces."""

    def __init__(self, seeds, phrases=()):
        self.seeds, self.phrases = [tokens_of(seed) or [""] for seed in seeds], phrases or ["?"]
        self.lines = [line for seed in seeds for line in seed.splitlines(True)]
        self.after, self.between = defaultdict(list), defaultdict(dict)
        for tokens in self.seeds:
            for at in range(1, len(tokens) - 1):
                before = tokens[at - 1].strip(" \t")
                self.after[before].append((tokens, at))
                self.between[before, tokens[at + 1].strip(" \t")][tokens[at]] = None
        self.changes = [self._any_tokens, self._line, self._character, self._number]
        self.changes += [self._phrase, self._same_context, self._same_shape, self._operand] * 2

    def __call__(self, text, rng):
        for _ in range(rng.choice([1, 1, 1, 2, 2, 4])):
            tokens = tokens_of(text) or [""]
            rng.choice(self.changes)(tokens, rng.randrange(len(tokens)), rng)
            text = "".join(tokens)
        return text

    def _any_tokens(self, tokens, at, rng):
        donor = rng.choice([tokens, rng.choice(self.seeds)])
        start, (old, new) = rng.randrange(len(donor)), rng.choices([0, 1, 1, 4], k=2)
        tokens[at : at + old] = donor[start : start + new]

    def _line(self, tokens, _at, rng):
        lines = "".join(tokens).splitlines(True) or [""]
        donor = rng.choice([lines, self.lines])
        at, start = rng.randrange(len(lines) + 1), rng.randrange(len(donor))
        old, new = rng.choices([0, 1, 1, 5], k=2)
        lines[at : at + old] = donor[start : start + new]
        tokens[:] = lines

    def _character(self, tokens, at, rng):
        """Inside a token, where a string has a syntax of its own."""
        strings = [i for i, token in enumerate(tokens) if token.endswith('"')]
        at = rng.choice(strings) if strings and rng.random() < 0.5 else at
        cut, other = rng.randrange(len(tokens[at]) + 1), rng.choice(rng.choice(self.seeds))
        new = rng.choice(["", rng.choice(_ODD), chr(rng.randrange(32, 127)), other.strip(' "')])
        tokens[at] = tokens[at][:cut] + new + tokens[at][cut + rng.randrange(2) :]

    def _number(self, tokens, at, rng):
        at = rng.choice([i for i, token in enumerate(tokens) if re.search(r"\d", token)] or [at])
        number = rng.choice(["", "", "", "-"]) + str(rng.choice(_NUMBERS))
        tokens[at] = re.sub(r"\d+", number, tokens[at], count=1)

    def _phrase(self, tokens, at, rng):
        if donors := self.after.get(tokens[at].strip(" \t")):
            donor, start = rng.choice(donors)
            tokens[at + 1 : _phrase_end(tokens, at + 1)] = donor[start : _phrase_end(donor, start)]

    def _same_context(self, tokens, at, rng):
        around = tuple(token.strip(" \t") for token in tokens[at : at + 3 : 2])
        if others := self.between.get(around):
            tokens[at + 1] = rng.choice(list(others))

    def _same_shape(self, tokens, at, rng):
        words = [token for token in dict.fromkeys(tokens) if re.search(r"\w", token)]
        at = rng.choice([i for i, token in enumerate(tokens) if token[-1:].isalnum()] or [at])
        shape = _shape(tokens[at])
        tokens[at] = rng.choice([word for word in words if _shape(word) == shape] or [""])

    def _operand(self, tokens, at, rng):
        operands = [i for i, token in enumerate(tokens) if re.fullmatch(r" *(\d+|[a-z])", token)]
        at = rng.choice(operands or [at])
        tokens[at] = " " + rng.choice(self.phrases).replace("?", tokens[at].strip())
