"""The size of an address, and where the objects of a counterexample lie.

As in the interpreter, an address's high bits are its object's page. A proof has a process of its
own, so `space` is set once, for the two functions at hand.
"""


class AddressSpace:
    def __init__(self) -> None:
        self.set_pointers(8)

    def set_pointers(self, size: int) -> None:
        self.bytes, self.bits = size, 8 * size
        # The pages below the slots' are those of globals and functions.
        if size == 8:
            self.page_shift = 36
            self.slots, self.inputs = range(1 << 18, 1 << 19), range(1 << 20, 1 << 21)
            self.heap, self.stack = range(1 << 22, 1 << 23), range(1 << 24, 1 << 26)
        else:  # a run cannot have an object of over 128 KiB, though a proof can
            self.page_shift = 17
            self.slots, self.inputs = range(4096, 8192), range(8192, 8448)
            self.heap, self.stack = range(8448, 12288), range(12288, 16384)
        self.page_bits = self.bits - self.page_shift


space = AddressSpace()
