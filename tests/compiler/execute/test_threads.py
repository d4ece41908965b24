import pytest

import compiler
from compiler.support.options import Options, RunOptions

HEADERS = "#include <pthread.h>\n#include <unistd.h>\nvoid *work(void *p) { return p; }\n"


@pytest.mark.parametrize("engine", ["sim", "native"])
@pytest.mark.parametrize(
    ("failed", "named"),
    [
        ("pthread_create(&(pthread_t){0}, 0, work, 0) != 0", ["pthread_create"]),
        ("fork() < 0", ["fork"]),
        ("pthread_mutex_lock(&(pthread_mutex_t){0}) == 0", []),
    ],
)
def test_a_run_says_that_it_can_start_no_thread_or_process(failed, named, engine):
    source = f"{HEADERS}int main(void) {{ return {failed}; }}"
    compilation = compiler.compile(source, Options(target="x86_64"), language="c", trace=False)
    result = compilation.run(b"", RunOptions(engine=engine))
    assert (result.outcome, result.exit_code) == ("exit", 1)
    assert [text.split("`")[1] for text in result.notices if "always fails" in text] == named
