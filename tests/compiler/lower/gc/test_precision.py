"""What the collector frees, read from the marks that it left in the running program's memory."""

import pytest

from tests.compiler.lower.gc.support import CORNERS, build, named, watch

pytestmark = pytest.mark.parametrize("configuration", CORNERS, ids=named)


def live_on_line(report, line):
    """The live strings at the last collection during which `main` stood on this line."""
    during = [
        c for c in report.details if (c.frames[-1].function, c.frames[-1].line) == ("main", line)
    ]
    return sorted(string.text for string in during[-1].live_strings)


def test_a_dead_local_is_freed_while_its_function_runs(configuration):
    source = """struct Named { id: i32, name: String }
    fn shout(named: &Named) { println(named.name.as_str()); }
    fn main() {
        let early = String::from("early");
        let inside = Named { id: 1, name: String::from("inside") };
        let late = String::from("late");
        println(String::from("one").as_str());
        println(early.as_str());
        shout(&inside);
        println(String::from("two").as_str());
        println(late.as_str());
    }"""
    report = watch(build(source, **configuration))
    assert live_on_line(report, 7) == ["early", "inside", "late"]
    assert live_on_line(report, 10) == ["late"]
    freed = [string.text for c in report.details for string in c.garbage_strings]
    assert sorted(freed) == ["early", "inside", "late", "one", "two"]


def test_overwritten_and_removed_handles_are_freed(configuration):
    source = """fn main() {
        let mut name = String::from("old");
        let mut list = Vec::<String>::new();
        list.push(String::from("stays"));
        list.push(String::from("removed"));
        list.remove(1);
        println(name.as_str());
        name = String::from("new");
        println(String::from("probe").as_str());
        println(name.as_str());
        println(list[0].as_str());
    }"""
    assert live_on_line(watch(build(source, **configuration)), 9) == ["new", "stays"]


def test_an_integer_equal_to_an_address_keeps_nothing_alive(configuration):
    source = """
    @hidden = constant [7 x i8] c"hidden\\00"
    @type = constant { ptr, i32, i32, i32 } { ptr @hidden, i32 0, i32 0, i32 0 }, align 8
    @global = global i64 0
    declare ptr @rx.alloc(ptr, i64)
    declare void @rx.gc.collect()
    declare void @printlnInt(i32)
    define i32 @main() {
      %slot = alloca i64
      %holder = call ptr @rx.alloc(ptr null, i64 8)
      %object = call ptr @rx.alloc(ptr @type, i64 8)
      %number = ptrtoint ptr %object to i64
      store volatile i64 %number, ptr %slot
      store volatile i64 %number, ptr %holder
      store volatile i64 %number, ptr @global
      call void @rx.gc.collect()
      %in_slot = load volatile i64, ptr %slot
      %in_heap = load volatile i64, ptr %holder
      %both = and i64 %in_slot, %in_heap
      %differs = icmp ne i64 %both, %number
      %status = zext i1 %differs to i32
      ret i32 %status
    }"""
    report = watch(build(source, **configuration))
    (requested,) = [c for c in report.details if c.sample.reason == "request"]
    assert {g.type: (g.live, g.garbage) for g in requested.groups} == {
        "bytes": (1, 0),
        "hidden": (0, 1),
    }


def test_a_struct_does_not_keep_the_last_iterations_strings(configuration):
    source = """struct Pair { left: String, count: i32, right: String }
    fn pair(n: i32) -> Pair { Pair { left: n.to_string(), count: n, right: (-n).to_string() } }
    fn main() {
        let mut n = 1;
        while n < getInt() + 4 {
            println(String::from("probe").as_str());
            let returned = pair(n);
            let built = [(n * 10).to_string(), (n * 100).to_string()];
            println(built[n as usize % 2].as_str());
            println(returned.left.as_str());
            println(returned.right.as_str());
            n += returned.count / n;
        }
    }"""
    report = watch(build(source, **configuration))
    assert live_on_line(report, 6) == []
    assert live_on_line(report, 8) == ["-3", "3", "30"]


def test_many_handles_are_one_root_whose_dead_entries_are_freed(configuration):
    made = " ".join(f"let s{n} = {n}.to_string();" for n in range(120))
    shown = [f"println(s{n}.as_str());" for n in range(120)]
    source = f"""fn main() {{ {made} {" ".join(shown[:118])}
        println(String::from("probe").as_str());
        {" ".join(shown[118:])}
    }}"""
    compilation = build(source, **configuration)
    assert max(len(safepoint.roots) for safepoint in compilation.code.safepoints) <= 2
    assert live_on_line(watch(compilation, detailed=range(119, 122)), 2) == ["118", "119"]
