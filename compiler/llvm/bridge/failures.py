"""Tells from a child's status and log why LLVM failed."""

import re
import signal

from compiler.support.isolation.child import RAISED

_MESSAGE_LINES = 6
_PROGRESS = re.compile(r"(?m)^(?:OptDisable: | Running pass |remark: |UNREACHABLE executed ).*\n")
_SENTENCE = re.compile(r"(?m)^(?!define |declare |attributes |ptr |label )[A-Za-z]+ \w.*")
_BANNER = re.compile(r"\n(?:[;#] )?\*\*\* IR ")


def ran_out_of_memory(status: int, log: str) -> bool:
    if status == -signal.SIGKILL:  # how the kernel ends a process when the machine runs out
        return True
    last_lines = log[-200:].splitlines()
    if status == RAISED:
        return last_lines[-1:] == ["MemoryError"]
    return status < 0 and any(line.endswith(("out of memory", "bad_alloc")) for line in last_lines)


def final_error(log: str) -> str:
    """The error at the end of a log that may begin with megabytes of dumps."""
    log = _PROGRESS.sub("", log)
    start = max(log.rfind(marker) for marker in ("LLVM ERROR: ", "RuntimeError: ", "\nerror: "))
    if start < 0 and "IR Dump" in log:
        return ""
    error = _BANNER.split(log[max(start, 0) :], 1)[0].strip().removeprefix("RuntimeError: ")
    if error.startswith("LLVM ERROR: Broken "):  # the verifier has said why, above its listing
        said = _SENTENCE.findall(_BANNER.split(log[max(start - 4000, 0) : start])[-1])
        error = f"the IR is invalid: {said[-1]}" if said else error
    return "\n".join(error.splitlines()[:_MESSAGE_LINES])
