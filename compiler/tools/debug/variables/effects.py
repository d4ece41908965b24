"""What each of our passes is known to do to values and to memory.

A pass that is not listed is distrusted: whatever it edits, and all that is computed from that, is
no longer taken for a variable's value. So leaving a pass out loses values, but never falsifies one.
"""

from enum import Flag, auto


class Trust(Flag):
    NONE = 0
    # An instruction that stays computes what it did, and one that is replaced equals its successor.
    VALUES = auto()
    # Memory holds what it did at every row that stays where it was.
    MEMORY = auto()
    # In place of `MEMORY`, one of these says how it differs:
    DROPS_WRITES = auto()  # writes are deleted, or go elsewhere for a time
    SHARES_SLOTS = auto()  # two slots become one, and the copies between them go
    WRITES_AHEAD = auto()  # a loop's writes are all made before the loop
    CLEARS_SLOTS = auto()  # parts of slots that nothing will read are overwritten
    # And what it does to the memory that other functions see:
    DROPS_ARGUMENTS = auto()  # a callee no longer writes to what its caller passed
    DROPS_GLOBALS = auto()  # nothing writes to a global any more
    # Exceptions to `VALUES`:
    CUTS_LOOPS = auto()  # a phi that loses its back edge no longer gives the last iteration's value
    LOOPS_CALLS = auto()  # what takes the place of a call is not its result
    # A new loop does what the rows that it was made from do, for several iterations at once.
    GROUPS_ITERATIONS = auto()


FAITHFUL = Trust.VALUES | Trust.MEMORY

_FAITHFUL_PASSES = """
    mem2reg sroa local-cse constfold cfg-clean inline const-args sccp jump-thread loop-rotate
    mem-forward gvn ranges dce fast-remainder unroll narrow-load strength-reduce loop-reduce
    ipsccp devirtualize switch-table if-convert reassociate unswitch peel implied crc-table pre
    runtime-unroll split-addresses sink swar-find swar-rewrite swar-legalize legalize cmov"""

TRUST = {
    **dict.fromkeys(_FAITHFUL_PASSES.split(), FAITHFUL),
    "dse": Trust.VALUES | Trust.DROPS_WRITES,
    "owned-args": Trust.VALUES | Trust.DROPS_WRITES | Trust.DROPS_ARGUMENTS,
    "global-opt": FAITHFUL | Trust.DROPS_GLOBALS,
    "vectorize": FAITHFUL | Trust.GROUPS_ITERATIONS,
    "licm": Trust.VALUES | Trust.DROPS_WRITES,
    "copy-elide": Trust.VALUES | Trust.SHARES_SLOTS,
    "loop-idiom": Trust.VALUES | Trust.WRITES_AHEAD,
    "gc-safepoints": Trust.VALUES | Trust.CLEARS_SLOTS,
    "loop-delete": FAITHFUL | Trust.CUTS_LOOPS,
    "tail-recursion": FAITHFUL | Trust.LOOPS_CALLS,
}
