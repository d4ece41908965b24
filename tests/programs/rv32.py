"""Both corpora on RV32, on `sim` and under qemu: `python -m tests.programs.rv32 [NAME …]`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from compiler import Options, compile
from tests.support import CORPUS, normal_output


def under_qemu(elf, stdin=b""):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program"
        program.write_bytes(elf)
        program.chmod(0o700)
        done = subprocess.run(["qemu-riscv32", program], input=stdin, capture_output=True)
    return done.returncode, done.stdout.decode()


def wrong_engines(path, opt):
    options, stdin = Options(target="riscv32", opt=opt), path.with_suffix(".in").read_bytes()
    compilation = compile(path.read_bytes(), options, trace=False)
    result = compilation.run(stdin)
    ran = {
        "sim": (result.exit_code, result.stdout),
        "qemu": under_qemu(compilation.executable().elf, stdin),
    }
    expected = (0, normal_output(path.with_suffix(".out").read_text()))
    return [name for name, (status, out) in ran.items() if (status, normal_output(out)) != expected]


def main(names):
    paths = [
        path for path in sorted(CORPUS.glob("programs*/*.rx")) if path.stem in names or not names
    ]
    failures = 0
    for path in paths:
        wrong = [f"-O{opt} on {engine}" for opt in (0, 2) for engine in wrong_engines(path, opt)]
        failures += bool(wrong)
        print(f"{path.stem}: {'FAILED at ' + ', '.join(wrong) if wrong else 'ok'}", flush=True)
    print(f"{len(paths)} programs, {failures} failed")
    return int(failures > 0 or not paths)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
