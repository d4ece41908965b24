"""Code that an ordinary program would be slow with does not survive -O2."""

import pytest

from compiler import Options, compile


def final(source, function, language):
    trace = compile(source, language=language, lower=False).check().trace
    return trace.listing(trace.manifest.stages[-1].key, function)


def test_math_calls_leave_a_loop_though_another_call_comes_first():
    source = """double sin(double), cos(double);
    double f(double x, double *a, int n) {
      double sum = 0;
      for (int i = 0; i < n; i++) sum += sin(a[i]), sum *= cos(x);
      return sum;
    }"""
    calls = {
        name: block.id
        for block in final(source, "f", "c").blocks
        for name in ("@sin", "@cos")
        if any(name in row.text for row in block.rows)
    }
    assert calls["@sin"] != calls["@cos"]


def test_pop_clears_its_element_without_a_call_of_unknown_length():
    text = final(
        "fn f(v: &mut Vec<(u32, u32)>) -> Option<(u32, u32)> { v.pop() }", "f", "rx"
    ).text()
    assert "store" in text
    assert all("i64 8," in line for line in text.splitlines() if "memset" in line)


def test_peeking_leaves_no_choice_between_null_and_a_slot():
    source = """fn f(v: &[u32], w: &[u32]) -> u32 {
        let (mut a, mut b, mut n) = (v.iter().peekable(), w.iter().peekable(), 0);
        while let (Some(x), Some(y)) = (a.peek(), b.peek()) {
            n += **x;
            if x < y { a.next(); } else { b.next(); }
        }
        n
    }"""
    assert "select" not in final(source, "f", "rx").text()


BY_VALUE = """#include <stdio.h>
typedef struct {{ {0} x, y, z; }} V;
static V add(V a, V b) {{ return (V){{ a.x + b.x, a.y - b.z, a.z + b.y }}; }}
__attribute__((noinline)) void f(V *p, int n) {{
  while (n--) p[n] = add(add(p[n], p[n + 1]), p[0]);
}}
int main(void) {{
  V v[3] = {{ {{ 1, 2, 3 }}, {{ 10, 20, 5 }}, {{ 40, 7, 9 }} }};
  f(v, 2);
  printf("%d %d %d", (int)v[0].x, (int)v[1].y, (int)v[0].z);
}}"""


@pytest.mark.parametrize("target", ["riscv64", "riscv32", "x86_64"])
@pytest.mark.parametrize("type_", ["float", "char", "short", "int"])
def test_a_small_struct_that_is_passed_by_value_leaves_memory(type_, target):
    built = compile(BY_VALUE.format(type_), Options(target=target, verify=True), language="c")
    assert built.run().stdout == "53 8 13"
    assert "alloca" not in built.trace.listing("swar-find", "f").text()


def test_an_insertion_sort_of_five_has_no_loop_left():
    source = """void f(int *out, const int *in, int n) {
      for (; n--; in += 5) for (int k = 0; k < n; k++) {
        int a[5];
        for (int i = 0; i < 5; i++) {
          int j = i, v = in[i] + k;
          for (; j > 0 && a[j - 1] > v; j--) a[j] = a[j - 1];
          a[j] = v;
        }
        *out++ = a[2];
      }
    }"""
    remarks = compile(source, language="c", lower=False).trace.remarks("unroll")
    assert sum("completely" in remark.message for remark in remarks) >= 4


@pytest.mark.parametrize("counter", ["unsigned char", "signed char", "short"])
def test_a_narrow_counter_has_a_trip_count(counter):
    source = f"""unsigned short f(unsigned short crc) {{
      for ({counter} i = 0; i < 8; i++) crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
      return crc;
    }}"""
    assert "@crc.table" in final(source, "f", "c").text()


def test_every_copy_of_a_triangular_nest_is_unrolled():
    source = """int f(const int *a) {
      int s = 0;
      for (int i = 0; i < 4; i++) for (int j = i; j < 4; j++) s = s * 3 + a[j];
      return s;
    }"""
    assert len(final(source, "f", "c").blocks) == 1


@pytest.mark.parametrize(("array", "stride"), [("int a[1600]", 100), ("volatile int a[32]", 0)])
def test_stores_to_an_array_that_stays_in_memory_count_as_growth(array, stride):
    stores = " ".join(f"a[i * {stride or 1} + {n if stride else 0}] = {n};" for n in range(100))
    source = f"""void g(volatile int *);
    void f(void) {{ {array}; for (int i = 0; i < 16; i++) {{ {stores} }} g(a); }}"""
    assert final(source, "f", "c").text().count("store") == 100


@pytest.mark.parametrize(
    "body",
    [
        "a.iter().zip(b).filter(|(x, y)| x == y).count()",
        "for (x, y) in a.iter_mut().zip(b) { *x = x.wrapping_sub(*y); } 0",
    ],
)
def test_bytes_that_are_zipped_are_vectorised(body):
    text = final(f"fn f(a: &mut [u8], b: &[u8]) -> usize {{ {body} }}", "f", "rx").text()
    assert "<8 x i8>" in text
