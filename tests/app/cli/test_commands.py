import json
import re
import subprocess

import pytest

import compiler
from tests.app.cli.support import phiscope

DOUBLE = "fn main() {\n    let n: i32 = getInt();\n    printlnInt(100 / n);\n    exit(n);\n}\n"


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "p.rx"
    path.write_text(DOUBLE)
    return path


@pytest.mark.parametrize("engine", ["sim", "native", "interp"])
def test_run_passes_streams_and_status_through(program, engine, tmp_path):
    stats = tmp_path / "stats.json"
    assert phiscope("run", program, "--engine", engine, "--stats", stats, stdin=b"7") == (
        7,
        "14\n",
        "",
    )
    run = json.loads(stats.read_text())
    assert (run["outcome"], run["exit_code"], run["engine"], run["stdout"]) == (
        "exit",
        7,
        engine,
        "14\n",
    )
    assert (run["cycles"] is not None) == (engine == "sim")

    fault = phiscope("run", program, "--engine", engine, stdin=b"0")
    assert fault == (101, "", "fault: line 3: division by zero\n")


def test_an_endless_loop_ends_at_the_timeout(tmp_path):
    (tmp_path / "p.rx").write_text("fn main() { loop {} }")
    status, _, errors = phiscope("run", tmp_path / "p.rx", "--timeout", "0.2")
    assert status == 101
    assert "time limit" in errors


def test_an_error_has_position_line_and_caret():
    status, _, errors = phiscope("check", "-", stdin=b"fn main() {\n\tlet n: i32 = true;\n}")
    first, line, caret = errors.splitlines()[:3]
    assert status == 1
    assert first.startswith("<stdin>:2:15: error: ")
    assert caret.index("^^^^") == line.index("true")


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--passes", "mem2rg"], "did you mean `mem2reg`?"),
        (["--stop-after", "nothing"], "there is no stage `nothing`"),
        (["--emit", "elf", "--stop-after", "dce"], "cannot go with --stop-after"),
        (["-O3"], "-O"),
        (["-o", "/"], "cannot write"),
    ],
)
def test_wrong_usage_is_status_2(program, args, words):
    status, _, errors = phiscope("build", program, *args)
    assert status == 2
    assert words in errors


def test_a_missing_file_is_wrong_usage(tmp_path):
    assert phiscope("check", "gone.rx", cwd=tmp_path) == (
        2,
        "",
        "error: cannot read gone.rx: No such file or directory\n",
    )


def test_what_build_emits(program, tmp_path):
    assert "alloca" in phiscope("build", program, "--emit", "ir", "--stop-after", "lower")[1]
    ir = phiscope("build", program, "--emit", "ir")[1]
    assert "alloca" not in ir
    assert "divw" in phiscope("build", "-", "--emit", "asm", stdin=ir.encode())[1]

    trace = json.loads(
        phiscope("build", program, "--emit", "trace", "--passes", "dce,dce", "--show-runtime")[1]
    )
    assert [s["key"] for s in trace["stages"] if s["phase"] == "optimize"] == ["dce", "dce.2"]
    assert trace["chunks"][trace["stages"][-1]["functions"]["main"]][0] == "main"
    assert "getInt" in trace["stages"][-1]["functions"]

    elf = tmp_path / "p"
    assert phiscope("build", program, "--emit", "elf", "--target", "x86_64", "-o", elf)[0] == 0
    done = subprocess.run([elf], input=b"5", capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (5, b"20\n")


def test_a_program_without_main_runs_only_by_call(tmp_path):
    (tmp_path / "f.rx").write_text("fn less(a: i32, b: i32) -> i32 { a - b }")
    status, _, errors = phiscope("run", tmp_path / "f.rx")
    assert (status, errors) == (1, "error: there is no `main` function to start from\n")
    assert phiscope("run", tmp_path / "f.rx", "--call", "less", "--arg", "0x10", "--arg", "-1")[
        :2
    ] == (0, "17\n")


@pytest.mark.parametrize(
    ("limit", "status", "words"),
    [
        ("50", 1, "error: the source has 79 bytes, over the source limit of 50 bytes"),
        ("5", 1, "error: the file is over the source limit of 5 bytes"),  # it is not read whole
        ("0", 2, "PHISCOPE_SOURCE_BYTES must be more than 0"),
    ],
)
def test_limits_come_from_the_environment(program, limit, status, words):
    found, _, errors = phiscope("check", program, PHISCOPE_SOURCE_BYTES=limit)
    assert found == status
    assert words in errors


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_stack_maps_need_no_main(target):
    source = b"fn both(a: Box<i32>) -> i32 { let b = Box::<i32>::new(1); keep(b); *a }"
    source += b"fn keep(b: Box<i32>) { println((*b).to_string().as_str()); }"
    status, out, err = phiscope(
        "build", "-", "--emit", "stackmaps", "-O0", "--target", target, stdin=source
    )
    assert (status, err) == (0, "")
    assert re.search(r"^0x\w+  both, line 1: .*\n    root ", out, re.MULTILINE)


def test_the_version_is_the_librarys():
    assert phiscope("--version") == (0, f"phiscope, compiler version {compiler.version()}\n", "")
