"""Text as people save it gives the same result as clean text."""

import pytest

from compiler import Options, compile
from compiler.frontend.languages import detect_language
from compiler.support.source import clean_source

PROGRAMS = {
    "rx": "// naïve, 数\nfn main() {\n    printlnInt(6 * 7);\n}\n",
    "llvm": "; naïve, 数\ndefine i32 @main() {\n    %a = mul i32 6, 7\n    ret i32 %a\n}\n",
}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "utf-32 without a mark": lambda text: text.encode("utf-32-le"),
    "code page": lambda text: text.encode("cp1252", errors="replace"),
    "tabs": lambda text: text.replace("    ", "\t"),
    "no final newline": str.rstrip,
}


def lowered(source):
    trace = compile(source, Options(opt=0, verify=True), lower=False).check().trace
    key = trace.manifest.stages[-1].key
    return trace.text(key), [row.span.line for row in trace.listing(key, "main").rows() if row.span]


@pytest.mark.parametrize("language", PROGRAMS)
@pytest.mark.parametrize("saved", SAVED)
def test_same_ir_on_the_same_lines(language, saved):
    assert lowered(SAVED[saved](PROGRAMS[language])) == lowered(PROGRAMS[language])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "odd", ["€", "\u200b", "é", "😀", "│─┌", "\x1b[0m", "\0", '<meta charset="windows-1252">é']
)
def test_one_odd_character_does_not_change_the_encoding(odd, encoding):
    for text in (f"// {odd}\nfn main(){{}}", "// filler\n" * 30_000 + f'print("{odd}");'):
        assert clean_source(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize(("control", "end"), [("\x1b[1m", ""), ("\a", ""), ("", "\x1a")])
def test_control_characters_do_not_spoil_accents(control, end, encoding):
    text = f'fn main() {{ println("{control}café, 5 €"); }}\n'
    assert clean_source((text + end).encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "filename", "language"),
    [
        ("/*\ndefine the task\n*/\nfn main() {}", "", "rx"),
        ("; fn main\ndefine void @f() { ret void }", "", "llvm"),
        ("@define f() {}", "", "llvm"),
        ("  %1 = add i32 1, 2", "", "llvm"),
        ("fn main() {\n  let a = [0\n  ; 3];\n}", "", "rx"),
        ("", "A.LL", "llvm"),
    ],
)
def test_language_by_suffix_else_by_content(text, filename, language):
    assert detect_language(text, filename) == language
