from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.printer import print_ir
from compiler.llvm import verify_text


def assert_sound_text(text):
    """LLVM accepts the text, and parsing then printing gives it back."""
    assert verify_text(text) is None
    assert print_ir(parse_ir(text)) == text


def assert_sound_stages(trace):
    texts = {trace.text(s.key) for s in trace.manifest.stages if s.form == "ir" and s.changed}
    assert texts
    for text in texts:
        assert_sound_text(text)


def in_main(body):
    return f"define i32 @main() {{\n{body}\n}}\n"
