"""A plugin that misbehaves on a function with one of these names, and leaves all others alone."""

import os
import signal
import time
from pathlib import Path

from compiler import register_pass


@register_pass("faults", after="mem2reg")
def run(function, ctx):
    if function.name == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if function.name == "hang":
        Path("/proc/self/comm").write_text("hanging")  # so that a test can find it
        time.sleep(600)
    if function.name in ("slow", "heavy"):
        _ballast = b"x" * (295 << 20 if function.name == "heavy" else 0)
        Path("/proc/self/comm").write_text("slow")
        for _ in range(30):  # a pause does not bring the end nearer
            time.sleep(0.05)
        Path("/proc/self/comm").write_text("python")
    if function.name == "full":
        Path("/dev/full").write_text("x")
    if function.name == "hog":
        bytearray(1 << 31)
    if function.name == "throw":
        raise ValueError("thrown on purpose")
