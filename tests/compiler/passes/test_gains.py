"""Code that an ordinary program would be slow with does not survive -O2."""

from compiler import compile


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
