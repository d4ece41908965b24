"""Writes the Unicode tables of the library and the runtime, from what rustc says of each character.

python -m tests.compiler.frontend.rx.unicode_tables
"""

import json
import subprocess
import tempfile
from pathlib import Path

import compiler

TABLES = Path(compiler.__file__).parent / "frontend/rx/library/char/tables.rx"
ESCAPED = Path(compiler.__file__).parent / "runtime/escaped.rx"
SETS = ("ALPHABETIC", "NUMERIC", "UPPERCASE", "LOWERCASE")
ASK = """fn main() {
    println!("{:?}", char::UNICODE_VERSION);
    for c in '\\u{80}'..=char::MAX {
        let sets = [c.is_alphabetic(), c.is_numeric(), c.is_uppercase(), c.is_lowercase()];
        let shown = c.escape_debug().len() == 1;
        let upper: Vec<u32> = c.to_uppercase().map(|c| c as u32).collect();
        let lower: Vec<u32> = c.to_lowercase().map(|c| c as u32).collect();
        if shown || sets.contains(&true) || upper != [c as u32] || lower != [c as u32] {
            println!("[{}, {sets:?}, {upper:?}, {lower:?}, {shown}]", c as u32);
        }
    }
}"""


def ask_rustc():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["rustc", "-O", "-o", "ask", "-"], input=ASK.encode(), cwd=folder, check=True
        )
        version, *rows = subprocess.check_output([f"{folder}/ask"], text=True).splitlines()
    return version.strip("()").replace(", ", "."), [json.loads(row) for row in rows]


def boundaries(codes):
    return sorted(codes ^ {code + 1 for code in codes})


def runs(mapping):
    found = []
    for code, target in mapping.items():
        first, last, step, start = found[-1] if found else (0, 0, 0, 0)
        if target - code == start - first and code - last in ((1, 2) if first == last else (step,)):
            found[-1] = (first, code, code - last, start)
        else:
            found.append((code, code, 1, target))
    return [number for run in found for number in run]


def constant(name, numbers):
    lines = ["".join(f"{n:05x} " for n in numbers[i : i + 16]) for i in range(0, len(numbers), 16)]
    return f'\nconst {name}: &str = "\\\n' + "\\\n".join(f" {line}" for line in lines) + '";\n'


def tables(rows):
    text = ""
    for number, name in enumerate(SETS):
        text += constant(name, boundaries({row[0] for row in rows if row[1][number]}))
    for column, name in ((2, "UPPERCASE"), (3, "LOWERCASE")):
        changed = {row[0]: row[column] for row in rows if row[column] != [row[0]]}
        single = {code: to[0] for code, to in changed.items() if len(to) == 1}
        several = [[code, *to, 0][:4] for code, to in changed.items() if len(to) > 1]
        text += constant(f"TO_{name}", runs(single))
        text += constant(f"TO_SEVERAL_{name}", [number for record in several for number in record])
    return text


if __name__ == "__main__":
    version, rows = ask_rustc()
    heading = f"// Unicode {version} beyond ASCII. The tests' unicode_tables.py writes this.\n"
    TABLES.write_text(heading + tables(rows))
    heading += (
        "// The codes at which runs of characters that `{:?}` does not escape begin and end.\n"
    )
    ESCAPED.write_text(heading + constant("PRINTABLE", boundaries({r[0] for r in rows if r[4]})))
