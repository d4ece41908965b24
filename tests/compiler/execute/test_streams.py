"""Input of any size reaches the program, and a terminal's is never waited for in vain."""

import os
import threading

import pytest

from compiler.execute.engines import execute
from compiler.execute.supervisor import Streams
from compiler.support.limits import Limits
from compiler.support.options import RunOptions
from tests.compiler.execute.support import WITH_INTERP, build, run

each_engine = pytest.mark.parametrize(("target", "engine"), WITH_INTERP)

SUM = """fn main() {
    let mut sum: i32 = 0;
    loop { let n: i32 = getInt(); if n == 0 { break; } sum += n; }
    printlnInt(sum);
}"""


@pytest.fixture
def pipe():
    made = []

    def make():
        made.extend(ends := os.pipe())
        return ends

    yield make
    for descriptor in made:
        os.close(descriptor)


@each_engine
def test_input_longer_than_a_pipe_holds(target, engine):
    assert run(SUM, target, engine, b"3 " * 40_000).stdout == "120000\n"
    assert run("fn main() { printInt(1); }", target, engine, b"3 " * 100_000).stdout == "1"


@each_engine
def test_a_program_that_reads_nothing_does_not_wait(target, engine, pipe):
    (keyboard, _), (screen, out) = pipe(), pipe()
    compilation = build("fn main() { printInt(5); exit(3); }", target)
    result = compilation.run(Streams(keyboard, out, out), RunOptions(engine=engine))
    assert (result.exit_code, result.stdout, os.read(screen, 100)) == (3, "5", b"5")


@each_engine
def test_a_prompt_shows_before_its_answer_is_typed(target, engine, pipe):
    (keyboard, typing), (screen, out) = pipe(), pipe()
    compilation = build('fn main() { print("n? "); printInt(getInt() * 2); }', target)

    def answer():
        if os.read(screen, 100) == b"n? ":
            os.write(typing, b"21\n")

    user = threading.Thread(target=answer, daemon=True)
    user.start()
    result = compilation.run(Streams(keyboard, out, out), RunOptions(engine=engine))
    user.join()
    assert result.stdout == "n? 42"


@each_engine
def test_the_time_limit_ends_a_wait_for_input(target, engine, pipe):
    (keyboard, _), (_, out) = pipe(), pipe()
    compilation = build("fn main() { printInt(getInt()); }", target, {"run_seconds": 0.3})
    result = compilation.run(Streams(keyboard, out, out), RunOptions(engine=engine))
    assert (result.outcome, result.stdout) == ("limit", "")
    assert "(run_seconds)" in result.message
    assert engine != "sim" or result.instructions  # it stopped when asked, and was not killed


@each_engine
def test_the_input_limit_on_a_stream(target, engine, tmp_path, pipe):
    compilation, (_, out) = build(SUM, target, {"stdin_bytes": 100}), pipe()

    def given(data):
        (tmp_path / "input").write_bytes(data)
        with open(tmp_path / "input", "rb") as file:
            return compilation.run(Streams(file.fileno(), out, out), RunOptions(engine=engine))

    assert given(b"1 " * 50).stdout == "50\n"
    refused = given(b"1 " * 50 + b"1")
    assert refused.outcome == "limit"
    assert "limit of 100 bytes (stdin_bytes)" in refused.message


def test_the_input_limit_on_bytes():
    executable, limits = build(SUM).executable(), Limits(stdin_bytes=100)
    assert execute(executable, b"1 " * 50, RunOptions(), limits).stdout == "50\n"
    assert "(stdin_bytes)" in execute(executable, b"1" * 101, RunOptions(), limits).message


@each_engine
def test_both_streams_count_towards_the_output_limit(target, engine):
    source = """@stderr = external global ptr
    define i32 @main() {
      %file = load ptr, ptr @stderr
      call i32 @fputc(i32 65, ptr %file)
      call i32 @putchar(i32 66)
      ret i32 0
    }"""
    exact, over = (run(source, target, engine, limits={"output_bytes": n}) for n in (2, 1))
    assert (exact.outcome, exact.stderr, exact.stdout) == ("exit", "A", "B")
    assert "(output_bytes)" in over.message
