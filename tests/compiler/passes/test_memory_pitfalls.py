"""Programs that tempt a pass into a wrong belief about memory, each with the right answer."""

import pytest

from compiler import Options, RunOptions, compile
from compiler.ir.ops import Op
from tests.compiler.passes.support import check, optimized


def test_mem_forward_repeats_a_call_after_a_store_through_its_result():
    source = """fn least(a: &mut [i32; 2]) -> &mut i32 {
        if a[0] < a[1] { &mut a[0] } else { &mut a[1] }
    }
    fn main() {
        let mut a = [1, 2];
        *least(&mut a) = 5;
        printlnInt(*least(&mut a));
    }"""
    check(source, "mem2reg mem-forward", "2\n")


def test_copy_elide_keeps_the_elements_of_earlier_trips():
    source = """fn main() {
        let mut rows = [[0; 40]; 4];
        let row = [getInt(); 40];
        let mut i: usize = 0;
        loop {
            rows[i] = row;
            if i == 3 { break; }
            let mut copy = rows[i];
            copy[i] += 1;
            printlnInt(copy[0]);
            i += 1;
        }
        printlnInt(rows[0][0]);
    }"""
    check(source, "mem2reg copy-elide", "6\n5\n5\n5\n", b"5")


@pytest.mark.parametrize("name", ["%struct.S", "%S"])
@pytest.mark.parametrize("index", ["i64 %wide", "i32 %i"])
def test_an_index_in_pasted_ir_may_leave_its_field(name, index):
    source = f"""declare i32 @getInt()
    {name} = type {{ [2 x i32], i32, i32 }}
    define i32 @main() {{
      %s = alloca {name}
      %i = call i32 @getInt()
      %wide = sext i32 %i to i64
      %field = getelementptr {name}, ptr %s, i32 0, i32 1
      store i32 1, ptr %field
      %word = getelementptr {name}, ptr %s, i32 0, i32 0, {index}
      store i32 2, ptr %word
      %result = load i32, ptr %field
      ret i32 %result
    }}"""
    check(source, "mem-forward", "", b"2", 2)


def test_loop_idiom_sees_an_index_that_moves_by_no_bytes():
    source = """define i32 @main() {
    entry:
      %a = alloca [16 x i32]
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %latch ]
      %odd = trunc i32 %i to i1
      br i1 %odd, label %other, label %latch
    other:
      br label %latch
    latch:
      %row = phi i32 [ 0, %loop ], [ 1, %other ]
      %at = getelementptr [0 x i32], ptr %a, i32 %row, i32 %i
      store i32 0, ptr %at
      %next = add i32 %i, 1
      %more = icmp slt i32 %next, 16
      br i1 %more, label %loop, label %out
    out:
      %first = load i32, ptr %a
      ret i32 %first
    }"""
    check(source, "loop-idiom", "")


def test_copy_elide_keeps_apart_what_one_call_writes():
    source = """fn fill(p: &mut [i32; 40], q: &mut [i32; 40], i: usize) {
        let mut t = [0; 40];
        t[i] = 1;
        q[i] = 9;
        printlnInt(t[i]);
        *p = t;
    }
    fn main() {
        let mut x = [getInt(); 40];
        let mut y = x;
        fill(&mut x, &mut y, getInt() as usize);
    }"""
    check(source, "mem2reg copy-elide", "1\n", b"5 3")


def test_copy_elide_sees_an_address_kept_from_the_last_trip():
    source = """declare void @printlnInt(i32)
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    @rows = global [2 x [2 x i32]] [[2 x i32] [i32 1, i32 2], [2 x i32] [i32 3, i32 4]]
    define i32 @main() {
    entry:
      %copy = alloca [2 x i32]
      %seven = alloca i32
      store i32 7, ptr %seven
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %kept = phi ptr [ %seven, %entry ], [ %second, %loop ]
      %row = getelementptr [2 x i32], ptr @rows, i32 %i
      call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %row, i64 8, i1 false)
      %x = load i32, ptr %kept
      call void @printlnInt(i32 %x)
      %second = getelementptr i32, ptr %copy, i32 1
      %next = add i32 %i, 1
      %more = icmp slt i32 %next, 2
      br i1 %more, label %loop, label %out
    out:
      ret i32 0
    }"""
    check(source, "copy-elide", "7\n4\n")


@pytest.mark.parametrize("passes", [(), ("copy-elide",)])
def test_copy_elide_keeps_pointers_where_the_collector_looks(passes):
    source = """declare ptr @rx.alloc(ptr, i64)
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    define i32 @main() {
      %holder = alloca { ptr }
      %bytes = alloca [16 x i8], align 8
      %object = call ptr @rx.alloc(ptr null, i64 4)
      store i32 7, ptr %object
      store ptr %object, ptr %holder
      %another = call ptr @rx.alloc(ptr null, i64 4)
      store i32 9, ptr %another
      call void @llvm.memcpy.p0.p0.i64(ptr %bytes, ptr %holder, i64 8, i1 false)
      %again = load ptr, ptr %bytes
      %result = load i32, ptr %again
      ret i32 %result
    }"""
    compilation = compile(source, Options(passes=passes, verify=True), trace=False).check()
    assert compilation.run(b"", RunOptions(gc_stress=True)).exit_code == 7


TWO_FIELDS = """struct S { a: [i32; 4], b: [i32; 4] }
fn main() {
    let mut s = S { a: [0; 4], b: [0; 4] };
    let i = getInt() as usize;
    let j = getInt() as usize;
    BODY
}"""


@pytest.mark.parametrize(("place", "stdin"), [("s.a[i]", b"1 1"), ("s.b[i - 4]", b"5 1")])
def test_mem_forward_joins_one_address_in_two_fields(place, stdin):
    body = f"""if i < 4 {{ s.a[i] = 1; }} else {{ s.b[i - 4] = 2; }}
        {place[:3]}[j] = 7;
        printlnInt({place});"""
    check(TWO_FIELDS.replace("BODY", body), "mem2reg constfold mem-forward", "7\n", stdin)


def test_dse_does_not_trust_the_field_of_a_store_that_never_runs():
    body = "s.b[i - 4] = 2; printlnInt(s.b[j]); s.a[i] = 1; printlnInt(s.a[j]);"
    check(TWO_FIELDS.replace("BODY", body), "mem2reg constfold dse", "2\n", b"5 1", 101)


def test_loop_reduce_keeps_one_address_in_two_fields_apart():
    source = """declare i32 @getInt()
    %S = type { [4 x i32], [4 x i32] }
    @s = global %S zeroinitializer
    define i32 @main() {
    entry:
      %i = call i32 @getInt()
      %j = call i32 @getInt()
      %low = icmp ult i32 %i, 4
      %high = getelementptr %S, ptr @s, i32 0, i32 1
      %other = getelementptr [4 x i32], ptr %high, i32 0, i32 %j, !inarray !{}
      br label %loop
    loop:
      %n = phi i32 [ 0, %entry ], [ %next, %latch ]
      %moving = add i32 %n, %i
      %less = add i32 %moving, -4
      %a = getelementptr [4 x i32], ptr @s, i32 0, i32 %moving, !inarray !{}
      %b = getelementptr [4 x i32], ptr %high, i32 0, i32 %less, !inarray !{}
      store i32 1, ptr %other
      br i1 %low, label %first, label %second
    first:
      store i32 2, ptr %a
      br label %second
    second:
      br i1 %low, label %latch, label %third
    third:
      store i32 3, ptr %b
      br label %latch
    latch:
      %seen = load i32, ptr %other
      %next = add i32 %n, 1
      %more = icmp slt i32 %next, 1
      br i1 %more, label %loop, label %out
    out:
      ret i32 %seen
    }"""
    check(source, "loop-reduce unroll cfg-clean mem-forward", "", b"5 1", 3)


def test_licm_keeps_one_address_in_two_fields_in_memory():
    source = """declare i32 @getInt()
    %S = type { [4 x i32], [4 x i32] }
    @s = global %S zeroinitializer
    define i32 @main() {
    entry:
      %i = call i32 @getInt()
      %j = call i32 @getInt()
      %low = icmp ult i32 %i, 4
      %less = add i32 %i, -4
      %high = getelementptr %S, ptr @s, i32 0, i32 1
      %a = getelementptr [4 x i32], ptr @s, i32 0, i32 %i, !inarray !{}
      %b = getelementptr [4 x i32], ptr %high, i32 0, i32 %less, !inarray !{}
      %other = getelementptr [4 x i32], ptr %high, i32 0, i32 %j, !inarray !{}
      br label %loop
    loop:
      br i1 %low, label %first, label %latch
    first:
      store i32 2, ptr %a
      br label %latch
    latch:
      store i32 3, ptr %b
      %seen = load i32, ptr %other
      br i1 %low, label %loop, label %out
    out:
      ret i32 %seen
    }"""
    check(source, "licm", "", b"5 1", 3)


@pytest.mark.parametrize(
    ("held", "loaded"),
    [
        ("[4 x i4]", None),
        ("{ i13, i13 }", None),
        ("<3 x i9>", None),
        ("i32", "i29"),
        ("i32", "{ i8, i16 }"),
    ],
)
def test_sroa_copies_spare_bits(held, loaded):
    source = f"""declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    declare void @printlnInt(i32)
    @from = global i32 -1
    @to = global i32 0
    define i32 @main() {{
      %slot = alloca {held}
      call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @from, i64 4, i1 false)
      {f"%part = load {loaded}, ptr %slot" if loaded else ""}
      call void @llvm.memcpy.p0.p0.i64(ptr @to, ptr %slot, i64 4, i1 false)
      %copied = load i32, ptr @to
      call void @printlnInt(i32 %copied)
      ret i32 0
    }}"""
    check(source, "sroa", "-1\n")


@pytest.mark.parametrize(
    ("argument", "early", "ends"),
    [
        ("null", "", "ptr %slot, ptr %p"),
        ("@fixed", "store i32 1, ptr %at", "ptr %p, ptr %slot"),
    ],
    ids=["an unwritten slot is read", "the target is a constant"],
)
def test_copy_elide_leaves_alone_what_a_skipped_copy_would_touch(argument, early, ends):
    source = f"""declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    declare i32 @getInt()
    declare void @exit(i32)
    @fixed = constant [40 x i32] zeroinitializer
    define internal void @f(ptr %p) noinline {{
    entry:
      %slot = alloca [40 x i32]
      %i = call i32 @getInt()
      %at = getelementptr i32, ptr %slot, i32 %i
      {early}
      %wanted = icmp eq i32 %i, 0
      br i1 %wanted, label %copy, label %join
    copy:
      call void @llvm.memcpy.p0.p0.i64({ends}, i64 160, i1 false)
      ret void
    join:
      %read = load i32, ptr %at
      %status = select i1 %wanted, i32 %read, i32 5
      call void @exit(i32 %status)
      unreachable
    }}
    define i32 @main() {{
      call void @f(ptr {argument})
      ret i32 0
    }}"""
    check(source, "copy-elide", "", b"1", 5)


@pytest.mark.parametrize(("stored", "value"), [("i29", "1"), ("{ i8, i16 }", "zeroinitializer")])
def test_licm_writes_back_no_spare_bits_that_the_loop_left_alone(stored, value):
    source = f"""declare i32 @getInt()
    declare void @printlnInt(i32)
    @word = internal global i32 -1
    define i32 @main() {{
    entry:
      br label %loop
    loop:
      %n = call i32 @getInt()
      %wanted = icmp eq i32 %n, 1
      br i1 %wanted, label %write, label %out
    write:
      store {stored} {value}, ptr @word
      br label %loop
    out:
      %whole = load i32, ptr @word
      call void @printlnInt(i32 %whole)
      ret i32 0
    }}"""
    check(source, "licm", "-1\n", b"0")


def test_copy_elide_writes_nothing_beyond_an_object():
    source = """struct Table { rows: [[i32; 40]; 2] }
    fn main() {
        let table = Table { rows: [[0; 40]; 2] };
        let j = getInt() as usize;
        let mut row = [0; 40];
        if j == 9 { row = table.rows[2]; printlnInt(row[j]); }
        printlnInt(table.rows[1][j]);
    }"""
    check(source, "mem2reg copy-elide", "0\n", b"1")


def test_copy_elide_hides_no_pointer_in_the_next_field():
    source = """struct Item { value: Box<i32>, words: [i32; 40] }
    struct Shelf { items: [Item; 1], spare: [i32; 50] }
    fn main() {
        let mut shelf: Shelf;
        let j = getInt() as usize;
        let mut item = Item { value: Box::<i32>::new(7), words: [0; 40] };
        item.words[j] = *Box::<i32>::new(9);
        printlnInt(*item.value + item.words[j]);
        if j == 9 { shelf.items[1] = item; }
        printlnInt(shelf.items[0].words[j]);
    }"""
    compilation = compile(source, Options(passes=("mem2reg", "copy-elide")), trace=False).check()
    assert compilation.run(b"1", RunOptions(gc_stress=True)).stdout == "16\n0\n"


@pytest.mark.parametrize(
    "body",
    [
        "while getInt() > 0 { mark(&mut boards[1], 4, size); }",
        "let mut board = boards[size - 3]; mark(&mut board, 4, size); boards[size - 3] = board;",
    ],
    ids=["licm", "sroa"],
)
def test_a_store_that_never_runs_makes_no_bool_of_the_next_field(body):
    source = """struct Board { seen: [bool; 4], score: i32 }
    fn mark(board: &mut Board, at: usize, size: usize) { if at < size { board.seen[at] = true; } }
    fn main() {
        let mut boards: [Board; 2];
        let size = getInt() as usize;
        boards[size - 3].score = 100;
        BODY
        printlnInt(boards[size - 3].score);
    }"""
    check(source.replace("BODY", body), "", "100\n", b"4 1 0", unchecked=True)


@pytest.mark.parametrize(
    "guarded",
    [
        "%read = load <4 x i32>, ptr %at",
        "%read = add <4 x i32> %last, splat (i32 1)\n store <4 x i32> %read, ptr %at",
    ],
    ids=["hoisted", "kept in a register"],
)
def test_licm_trusts_no_alignment_of_an_access_that_may_not_run(guarded):
    source = f"""@words = global [8 x i32] zeroinitializer, align 16
    define <4 x i32> @f(i1 %aligned, i1 %again) {{
    entry:
      %at = getelementptr i32, ptr @words, i32 1
      br label %loop
    loop:
      %last = phi <4 x i32> [ zeroinitializer, %entry ], [ %next, %latch ]
      br i1 %aligned, label %fast, label %latch
    fast:
      {guarded}
      br label %latch
    latch:
      %next = phi <4 x i32> [ %last, %loop ], [ %read, %fast ]
      br i1 %again, label %loop, label %out
    out:
      ret <4 x i32> %next
    }}"""
    instrs = optimized(source, ["licm"]).module.functions["f"].instrs()
    accesses = [instr for instr in instrs if instr.op in (Op.LOAD, Op.STORE)]
    assert {(access.block.name == "fast", access.align) for access in accesses} == {(False, 1)}


def test_global_opt_keeps_a_large_array_of_zeros_out_of_the_file():
    source = """@zeros = internal global [100000000 x i8] zeroinitializer
    define i8 @f(i32 %i) {
      %at = getelementptr i8, ptr @zeros, i32 %i
      %x = load i8, ptr %at
      ret i8 %x
    }"""
    compilation = compile(source, Options(passes=("global-opt",)), lower=False).check()
    assert not compilation.module.globals["zeros"].constant


def test_allocated_memory_is_read_again_after_a_longjmp():
    source = """declare ptr @malloc(i64)
    declare i32 @setjmp(ptr) returns_twice
    declare void @longjmp(ptr, i32)
    @place = global [64 x i64] zeroinitializer
    define i32 @main() {
    entry:
      %cell = call ptr @malloc(i64 4)
      store i32 1, ptr %cell
      %jumped = call i32 @setjmp(ptr @place)
      %again = icmp ne i32 %jumped, 0
      br i1 %again, label %after, label %first
    first:
      store i32 2, ptr %cell
      call void @longjmp(ptr @place, i32 1)
      unreachable
    after:
      %held = load i32, ptr %cell
      ret i32 %held
    }"""
    assert compile(source, trace=False).check().run(b"").exit_code == 2
