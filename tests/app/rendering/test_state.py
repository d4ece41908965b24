import pytest

from app.examples import load_example
from app.rendering import controls
from app.rendering.markup import row_html
from app.rendering.names import demangle
from app.rendering.state import (
    compile_request,
    opening_state,
    options_in,
    state_of,
    state_of_request,
)
from compiler.support.diagnostics import UsageError
from compiler.support.options import Options, RunOptions
from compiler.trace.rows import Row

COMPILING = (*controls.QUICK_CONTROLS, *controls.COMPILE_CONTROLS)


def test_every_option_has_a_control():
    compiling = {control.key for control in (*COMPILING, *controls.LLVM_CONTROLS)}
    assert compiling | {"passes"} == {*Options.__struct_fields__, "language"}
    running = {control.key for control in (*controls.RUN_CONTROLS, *controls.MODEL_CONTROLS)}
    assert running == set(RunOptions.__struct_fields__)


@pytest.mark.parametrize("control", COMPILING, ids=lambda c: c.key)
def test_every_value_of_a_control_survives_the_url(control):
    for value in map(str, control.choices or control.bounds or ["1"]):
        request = compile_request({control.key: value})
        assert state_of_request(request).get(control.key, control.default) == value


@pytest.mark.parametrize(
    ("text", "passes"), [("mem2reg,-dce,dce", ("mem2reg", "dce")), ("-", ()), ("", None)]
)
def test_passes_that_are_switched_off_are_left_out(text, passes):
    options = options_in({"passes": text}, Options)
    assert options.passes == passes
    assert options_in(state_of(options), Options) == options


@pytest.mark.parametrize("key", ["registers", "target", "opt"])
def test_a_bad_option_is_named(key):
    with pytest.raises(UsageError, match=f"The option `{key}`"):
        options_in({key: "999"}, Options)


def test_an_example_opens_on_its_options_and_view(tmp_path):
    path = tmp_path / "spill.ll"
    path.write_text(
        ';! title = "T"\n;! summary = "S"\n;! group = "G"\n;! order = 1\n;! stdin = "5"\n'
        ';! options = { registers = 4 }\n;! run = { gc_stress = true }\n;! view = { tab = "run" }\n'
        "\n; a comment that stays\n"
    )
    example = load_example(path)
    assert (example.language, example.source) == ("llvm", "; a comment that stays\n")
    assert opening_state(example) == {
        "example": "spill",
        "tab": "run",
        "registers": "4",
        "gc_stress": "1",
        "stdin": "5",
    }


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN3geo5Point4normEi", "geo::Point::norm(int)"),
        ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
        (
            "_ZN33_$LT$a..B$u20$as$u20$c..Clone$GT$5clone17h0123456789abcdefE",
            "<a::B as c::Clone>::clone",
        ),
        ("_RNvCs1234_7mycrate3foo", "mycrate::foo"),
        ("_Znot_mangled", "_Znot_mangled"),
        ("f", "f"),
        ("Stack.push", "Stack.push"),
    ],
)
def test_names_are_demangled(symbol, name):
    assert demangle(symbol) == name


def test_a_symbol_whose_name_would_be_enormous_stays_as_it_is():
    doubling = "".join(f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")
    symbol = f"_Z1f1AIiiE{doubling}"
    assert demangle(symbol) == symbol


def test_names_stay_text_in_a_row():
    name = "%\"<b x='1'>\""
    html = row_html(Row(1, f"{name} = add i32 1, 2", "add", (name,)), "f", "ir")
    assert "<b" not in html
    assert html.count("&lt;b x=") == 2
