"""The seeded choices that a program is made by."""

import random


class Choices:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def weighted(self, options):
        """Call makers, chosen by weight, until one has something to give."""
        while True:
            made = self.random.choices(list(options), options.values())[0]()
            if made is not None:
                return made

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"
