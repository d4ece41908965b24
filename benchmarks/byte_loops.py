"""Loops over byte arrays, in C and in Rx: our cycles on RV64 over those of LLVM's -O2.

    python -m benchmarks.byte_loops [tuned|later]

Each loop is a function that is not inlined, and is called on arrays of 4,096 bytes for a length
that only the input gives. The arrays change between calls, so that none can be left out. Its
cycles are those of a run with the calls less those of one without.
The `later` loops were written after the vectoriser, and nothing was changed for them.
"""

import sys
from statistics import geometric_mean

from benchmarks.tables import print_header, print_row
from compiler.compilation import compile
from compiler.support.options import LanguageName, Options, PipelineName

LENGTH, CALLS = 4001, 4

_C = """#include <stdio.h>
#include <stdlib.h>
unsigned char x[4096], y[4096], z[4096];
__attribute__((noinline))
static int kernel(unsigned char *a, const unsigned char *b, const unsigned char *c, int n) {
  int r = 0;
  BODY
  return r;
}
int main(void) {
  int n, calls;
  unsigned total = 0;
  scanf("%d %d", &n, &calls);
  for (int i = 0; i < 4096; i++) x[i] = i * 7, y[i] = z[i] = i * i % 251 + 1;
  z[n - 1] = 0;
  for (int i = 0; i < calls; i++) y[i] = z[i] = 9, total += kernel(x, y, z, n);
  for (int i = 0; i < 4096; i++) total = total * 31 + x[i];
  printf("%u\\n", total);
}
"""
_RX = """#[inline(never)]
fn kernel(a: &mut [u8], b: &[u8], c: &[u8]) -> u32 {
    let mut r: u32 = 0;
    BODY
    r
}
fn main() {
    let (n, calls) = (getInt() as usize, getInt());
    let (mut x, mut y, mut z) = ([0u8; 4096], [0u8; 4096], [0u8; 4096]);
    for i in 0..4096 {
        x[i] = (i * 7) as u8;
        y[i] = (i * i % 251 + 1) as u8;
        z[i] = y[i];
    }
    z[n - 1] = 0;
    let mut total: u32 = 0;
    for i in 0..calls as usize {
        y[i] = 9;
        z[i] = 9;
        total = total.wrapping_add(kernel(&mut x[..n], &y[..n], &z[..n]));
    }
    for i in 0..4096 {
        total = total.wrapping_mul(31).wrapping_add(x[i] as u32);
    }
    println!("{}", total);
}
"""
_EACH = "for (int i = 0; i < n; i++)"

# For each loop, its text in C and in Rx.
TUNED = {
    "Add": (
        f"{_EACH} a[i] = b[i] + c[i];",
        "for i in 0..a.len() { a[i] = b[i].wrapping_add(c[i]); }",
    ),
    "Count the equal": (
        f"{_EACH} if (b[i] == c[i]) r++;",
        "r = b.iter().zip(c.iter()).filter(|(x, y)| x == y).count() as u32;",
    ),
    "Find a difference": (
        f"{_EACH} if (b[i] != c[i]) return b[i] - c[i];",
        "for i in 0..b.len() { if b[i] != c[i] { return i as u32; } }",
    ),
    "Sum": (f"{_EACH} r += b[i];", "for x in b { r += *x as u32; }"),
    "Add, saturating": (
        f"{_EACH} {{ int t = b[i] + c[i]; a[i] = t > 255 ? 255 : t; }}",
        "for i in 0..a.len() { a[i] = b[i].saturating_add(c[i]); }",
    ),
    "Average": (
        f"{_EACH} a[i] = (b[i] + c[i] + 1) / 2;",
        "for i in 0..a.len() { a[i] = ((b[i] as u16 + c[i] as u16) / 2) as u8; }",
    ),
}
LATER = {
    "Subtract in place": (
        "while (n--) *a++ -= *b++;",
        "for (x, y) in a.iter_mut().zip(b) { *x = x.wrapping_sub(*y); }",
    ),
    "Add three": (
        f"{_EACH} a[i] += b[i] + c[i];",
        "for i in 0..b.len() { a[i] = a[i].wrapping_add(b[i]).wrapping_add(c[i]); }",
    ),
    "Add, going down": (
        "for (int i = n - 1; i >= 0; i--) a[i] = b[i] + 13;",
        "for i in (0..a.len()).rev() { a[i] = b[i].wrapping_add(13); }",
    ),
    "The greater of two": (
        f"{_EACH} if (b[i] > c[i]) a[i] = b[i]; else a[i] = c[i];",
        "for i in 0..a.len() { a[i] = b[i].max(c[i]); }",
    ),
    "Count those below": (
        f"{_EACH} r += a[i] < b[i];",
        "let mut i = 0; while i < a.len() { if a[i] < b[i] { r += 1; } i += 1; }",
    ),
    "Are all equal": (
        "while (r < n && b[r] == c[r]) r++;",
        "r = b.iter().zip(c).all(|(x, y)| x == y) as u32;",
    ),
    "Sum of distances": (
        f"{_EACH} r += abs(a[i] - b[i]);",
        "for i in 0..a.len() { r += (a[i] as i32 - b[i] as i32).abs() as u32; }",
    ),
    "Threshold": (
        f"{_EACH} a[i] = b[i] >= 100 ? 255 : 0;",
        "for (x, y) in a.iter_mut().zip(b) { *x = if *y >= 100 { 255 } else { 0 }; }",
    ),
}


def _cycles(source: str, language: LanguageName, lane: PipelineName) -> tuple[int, str]:
    built = compile(source, Options(lane=lane), language=language, trace=False).check()
    idle, busy = (built.run(f"{LENGTH} {calls}".encode()) for calls in (0, CALLS))
    assert idle.costs and busy.costs and busy.outcome == "exit", busy.message
    spent = (busy.costs["program"].cycles or 0) - (idle.costs["program"].cycles or 0)
    return spent, busy.stdout


def ratio(frame: str, body: str, language: LanguageName) -> float:
    source = frame.replace("BODY", body)
    (ours, printed), (llvm, expected) = (_cycles(source, language, way) for way in ("own", "llvm"))
    if printed != expected:
        raise SystemExit(f"the two sides print different things for: {body}")
    return ours / llvm


def main() -> None:
    groups = {"tuned": TUNED, "later": LATER}
    for group in sys.argv[1:] or groups:
        print_header(f"Loop ({group})", "C", "Rx")
        rows = []
        for name, (in_c, in_rx) in groups[group].items():
            rows.append((ratio(_C, in_c, "c"), ratio(_RX, in_rx, "rx")))
            print_row(name, *rows[-1])
        print_row("**Geometric mean**", *map(geometric_mean, zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
