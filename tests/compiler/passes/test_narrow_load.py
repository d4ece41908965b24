import pytest

from compiler.analysis.verifier import verify
from compiler.driver.context import Context
from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.printer import print_ir
from compiler.passes.memory import narrow_load
from compiler.support.options import Options


def narrowed(lane, load="load", index=3):
    module = parse_ir(f"""define {lane} @f(ptr %p) {{
  %v = {load} <8 x {lane}>, ptr %p
  store i8 0, ptr %p
  %x = extractelement <8 x {lane}> %v, i32 {index}
  ret {lane} %x
}}""")
    narrow_load.run(module.functions["f"], Context(Options()))
    verify(module)
    return print_ir(module).splitlines()[2:-1]


def test_the_lane_is_loaded_where_the_vector_was():
    address, load, store, _ = narrowed("i16")
    assert address.endswith("getelementptr i8, ptr %p, i64 6")
    assert "load i16" in load and load.endswith("align 2") and "store" in store


@pytest.mark.parametrize("args", [("i4",), ("i16", "load volatile"), ("i16", "load", 8)])
def test_what_has_no_address_or_must_be_read_whole_stays(args):
    assert "extractelement" in narrowed(*args)[2]
