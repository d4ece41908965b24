"""The simulated x86-64 starts with the floating-point settings that Linux gives a process."""

from compiler import Options, RunOptions, compile

X86 = Options(target="x86_64", lane="llvm")


def status(body, globals_=""):
    source = f"{globals_}\ndefine i32 @main() {{\n{body}\nret i32 %status\n}}"
    result = compile(source, X86, trace=False).check().run(b"", RunOptions(engine="sim"))
    assert result.outcome == "exit", result.message
    return result.exit_code


def test_long_double_has_all_64_bits():
    factor = (1 << 61) + 1
    body = f"""%n = load volatile i64, ptr @n
    %x = sitofp i64 %n to x86_fp80
    %product = fmul x86_fp80 %x, 0xK4000C000000000000000
    %back = fptosi x86_fp80 %product to i64
    %exact = icmp eq i64 %back, {3 * factor}
    %status = zext i1 %exact to i32"""
    assert status(body, f"@n = global i64 {factor}") == 1


def test_sse_exceptions_are_masked():
    body = """%slot = alloca i32
    call void @llvm.x86.sse.stmxcsr(ptr %slot)
    %mxcsr = load i32, ptr %slot
    %status = lshr i32 %mxcsr, 7"""
    assert status(body, "declare void @llvm.x86.sse.stmxcsr(ptr)") == 0b111111
