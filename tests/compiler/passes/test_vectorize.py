"""The vectoriser, where doing a group at once could be seen. The interpreter checks each access."""

import random

import pytest

import compiler
from app.service.subject import shares_ir
from compiler import Options, RunOptions
from compiler.passes.loops.vectorizer.shape import LARGEST_BODY
from compiler.pipeline import LEVELS
from tests.generator import array_loops

NOINLINE = "__attribute__((noinline)) static"


def build(source, language="c", **options):
    return compiler.compile(source, Options(verify=True, **options), language=language).check()


def said(built, function="f"):
    return "\n".join(remark.message for remark in built.trace.remarks("vectorize", function))


def ending(built, stdin, **options):
    result = built.run(stdin.encode(), RunOptions(**options))
    return result.outcome, result.exit_code, result.stdout, result.stderr


def check(source, inputs, language="c", target="riscv64", **options):
    """That `f` is vectorised, and that the program ends as it does with no passes."""
    built, plain = build(source, language, target=target), build(source, language, opt=0)
    assert "at once" in said(built), said(built)
    expected = [ending(plain, stdin, engine="interp") for stdin in inputs]
    assert [ending(built, stdin, engine="interp") for stdin in inputs] == expected
    engine = array_loops.TARGETS[target]
    assert [ending(built, stdin, engine=engine, **options) for stdin in inputs] == expected
    return expected


@pytest.mark.parametrize(("seed", "target"), [(1, "riscv64"), (2, "x86_64"), (3, "riscv32")])
def test_random_loops_agree_with_gcc(seed, target):
    assert array_loops.check(seed, target, kernels=8)


@pytest.mark.parametrize("seed", [4, 5])
def test_in_any_order(seed):
    source, names = array_loops.program(seed, 5), LEVELS[2]
    rng = random.Random(seed)
    passes = ["mem2reg", *rng.choices(names, k=seed % 3 * 6), "vectorize"]
    passes += [*rng.choices(names, k=10), "licm", "vectorize", *rng.choices(names, k=6)]
    with array_loops.at_any_price():
        built = build(source, passes=tuple(passes))
    assert built.run().stdout == array_loops.by_gcc(source), passes


def test_a_bounds_check_fails_at_the_same_index_and_line():
    source = """#[inline(never)]
    fn f(to: &mut Vec<u8>, a: &[u8], b: &[u8], n: usize) {
        for i in 0..n {
            let x = a[i];
            to[i] = x ^ b[i + 3];
        }
    }
    fn main() {
        let mut to = vec![0u8; getInt() as usize];
        let (a, b) = (vec![5u8; getInt() as usize], vec![3u8; getInt() as usize]);
        f(&mut to, &a, &b, getInt() as usize);
        println!("{}", to.iter().fold(0u32, |h, x| h.wrapping_mul(3) ^ *x as u32));
    }"""
    inputs = ["40 40 43 33", "40 17 43 40", "16 40 43 40", "40 40 27 40", "40 40 2 40", "9 9 9 0"]
    endings = check(source, inputs, "rx", gc_stress=True)
    assert len(set(endings)) == len(inputs)
    assert sum(outcome == "exit" and not status for outcome, status, *_ in endings) == 2


@pytest.mark.parametrize(
    ("text", "target"),
    [("room", "riscv64"), ("malloc(37)", "x86_64"), ("calloc(37, 1)", "riscv64")],
)
def test_a_search_stays_in_its_object_and_stores_nothing_after_its_end(text, target):
    source = f"""#include <stdio.h>
    #include <stdlib.h>
    char room[37], seen[64];
    {NOINLINE} int f(const char *text, int i) {{
        for (; i < 1000; i++) {{ if (!text[i]) break; seen[i] = text[i]; }}
        return i;
    }}
    int main(void) {{
        char *text = {text};
        int start, end;
        scanf("%d %d", &start, &end);
        for (int i = 0; i < 37; i++) text[i] = i == end ? 0 : 'a' + i % 20;
        printf("%d ", f(text, start));
        printf("%s\\n", seen + start);
    }}"""
    check(source, ["0 36", "0 31", "5 36", "33 36", "2 2", "0 17"], target=target)


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_a_store_that_never_runs_does_not_write_to_a_constant(target):
    source = f"""#include <stdio.h>
    {NOINLINE} void f(char *p, int n) {{ while (n--) {{ if (*p == '-') *p = '_'; p++; }} }}
    int main(void) {{
        char own[] = "a-b-c-d and then text without any, and last-one";
        char *text = getchar() == 'y' ? own : "a constant with none of them, which is as long.";
        f(text, 46 - (getchar() == 'y'));
        puts(text);
    }}"""
    check(source, ["yn", "nn"], target=target)


def test_floats_keep_every_bit():
    source = f"""#include <stdio.h>
    {NOINLINE} void f(float *y, double *z, const int *k, float a, int n) {{
        for (int i = 0; i < n; i++) {{ y[i] = -y[i] / a + k[i]; z[i] -= y[i] * 0.1; }}
    }}
    float y[30]; double z[30]; int k[30];
    int main(void) {{
        int n = getchar() - 'a';
        for (int i = 0; i < 30; i++) k[i] = i * i * i * 77777 + 1, y[i] = i * 1e6f;
        f(y, z, k, n * 0.3f, n);
        for (int i = 0; i < 30; i++) printf("%a %a\\n", y[i], z[i]);
    }}"""
    check(source, ["z", "d"], target="x86_64")


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("a[i + 7] = a[i] + 1;", "too short a way off"),
        ("a[i] = b[2 * i];", "does not move from each element to the next"),
        ("a[i] = b[n - i];", "up one array and down another"),
        ("if (a[i] == b[i]) return i;", "the memory there is not known to exist"),
        ("if (a[i]) a[i] = b[i];", "some iterations skip"),
        ("a[i] = b[i] / 3;", "would gain too little"),
        ("a[i] = 1 / b[i];", "has no vector form"),
        ("a[i] = ((volatile char *)b)[i];", "is volatile"),
        ("((int *)a)[i] += 1;", "too few of its 32-bit elements"),
        ("a[i] += a[5];", "an element that the loop writes"),
        ("sum += b[i];", "would round differently"),
        ("a[i] = a[i] * a[i] + 1;" * (LARGEST_BODY // 2), "too long"),
    ],
    ids=lambda text: text[:30],
)
def test_it_says_why_it_declines(body, why):
    loop = f"float sum = 0; for (int i = 0; i < n; i++) {{ {body} }} return sum;"
    assert why in said(build(f"int f(char *a, char *b, int n) {{ {loop} }}"))


def test_targets_share_the_optimised_code_only_if_no_loop_could_be_vectorised():
    def built(body, **options):
        source = f"fn f(a: &mut [i32]) {{ for i in 0..a.len() {{ {body} }} }}"
        return build(source, "rx", **options)

    assert shares_ir(built("printlnInt(a[i]);").trace.manifest, "x86_64")
    assert not shares_ir(built("a[i] += 1;").trace.manifest, "x86_64")
    assert "at once" in said(built("a[i] += 1;", target="x86_64"))


def test_without_swar_risc_v_keeps_its_loops():
    source = "void f(char *a, int n) { while (n--) *a++ ^= 5; }"
    assert "at once" in said(build(source))
    assert "SWAR is turned off" in said(build(source, no_swar=True))


@pytest.mark.parametrize(
    ("element", "target"),
    [("unsigned char", "riscv64"), ("unsigned char", "x86_64"), ("float", "x86_64")],
)
def test_a_stencil_whose_neighbours_were_kept_in_registers(element, target):
    source = f"""#include <stdio.h>
    {element} a[70], b[70];
    {NOINLINE} void f(int n) {{ for (int i = 1; i < n; i++) b[i] = a[i - 1] + a[i] - a[i + 1]; }}
    int main(void) {{
        int n;
        scanf("%d", &n);
        for (int i = 0; i < 70; i++) a[i] = i * i % 61;
        f(n);
        for (int i = 0; i < 70; i++) printf("%d ", (int)b[i]);
    }}"""
    check(source, ["0", "9", "17", "33", "42", "69"], target=target)
    assert "each way here" in str(build(source).trace.remarks("mem-forward", "f"))
