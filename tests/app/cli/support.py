import os
import subprocess
import sys

from tests.support import ROOT


def environment(**more):
    return os.environ | {"PYTHONPATH": str(ROOT)} | more


def phiscope(*args, stdin=b"", cwd=None, **variables):
    command = [sys.executable, "-m", "app", *map(str, args)]
    done = subprocess.run(
        command,
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=environment(**variables),
        timeout=300,
    )
    return done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode()
