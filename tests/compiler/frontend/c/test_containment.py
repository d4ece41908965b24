"""A visitor's C reaches no file of the server's, and cannot take it down."""

import pytest

from compiler import Limits, Options, UsageError, compile
from compiler.support.isolation import landlock
from compiler.support.limits import MIB

SECRET = "the_secret_word"
# Each macro is ten of the one before.
MACROS = "#define M0 1,\n" + "".join(f"#define M{n + 1} {f'M{n} ' * 10}\n" for n in range(12))


@pytest.fixture(params=["with Landlock", "overlay alone"])
def secret(request, tmp_path, monkeypatch):
    """A file that is valid C, so that reading it would succeed."""
    if request.param == "overlay alone":
        monkeypatch.setattr(landlock, "version", lambda: 0)
    path = tmp_path / "secret.h"
    path.write_text(f"int {SECRET} = 1;\n")
    return path


def errors(source, language="c", limits=Limits(), **options):  # noqa: B008
    compilation = compile(source, Options(**options), language=language, limits=limits)
    trace = compilation.trace
    assert not compilation.failure
    seen = [trace.text(stage.key) for stage in trace.manifest.stages]
    assert SECRET not in "".join(seen) + repr(compilation.diagnostics)
    return [d.message for d in compilation.diagnostics if d.severity == "error"]


@pytest.mark.parametrize(
    "line",
    [
        '#include "PATH"',
        "#include <../../../../../../../../../../../..PATH>",
        '#include "/toolchain/../../../../../../../../../../..PATH"',
        '#include "/source/../..PATH"',
        '#define NAME "PATH"\n#include NAME',
        "#include_next <PATH>",
        'char text[] = {\n#embed "PATH"\n};',
        '#pragma GCC dependency "PATH"',
    ],
)
def test_a_file_outside_is_not_found(secret, line):
    assert "file not found" in errors(line.replace("PATH", str(secret)) + "\n")[0]


def test_nor_is_it_found_among_precompiled_headers(secret):
    assert "file not found" in errors(f"#include <{secret}>\n", "c++")[0]


def test_nothing_tells_that_it_exists(secret):
    source = f"""
        #if __has_include("{secret}") || __has_embed("{secret}") || __has_include("../overlay.json")
        #error seen
        #endif
        #if !__has_include(<stdio.h>)
        #error blind
        #endif
        #line 1 "{secret}"
        #warning clang would quote the line of that file
    """
    assert errors(source) == []


@pytest.mark.parametrize("lane", ["own", "llvm"])
@pytest.mark.parametrize(
    "code", ['asm(".incbin \\"PATH\\"");', 'void f(void) { asm(".include \\"PATH\\""); }']
)
def test_assembly_is_refused(tmp_path, code, lane):
    (tmp_path / "secret.s").write_text(f"{SECRET}:\n")
    [message] = errors(code.replace("PATH", str(tmp_path / "secret.s")), lane=lane)
    assert "assembly is not accepted" in message


@pytest.mark.parametrize("lane", ["own", "llvm"])
@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_a_name_cannot_smuggle_assembly_in(tmp_path, lane, target):
    (tmp_path / "secret.s").write_text(f'.ascii "{SECRET}"\n')
    smuggled = f'x\\n.include \\"{tmp_path}/secret.s\\"\\n'
    source = f'int a asm("{smuggled}") = 1; int b __attribute__((section("{smuggled}"))) = 2;'
    compilation = compile(source, Options(lane=lane, target=target), language="c").check()
    assert not any(SECRET.encode() in each.data for each in compilation.code.sections.values())


@pytest.mark.parametrize(
    "flags",
    [
        *("-include PATH", "-includePATH", "-IPATH", "@PATH", "PATH", "-o PATH", "--config=PATH"),
        *(
            "-Wp,-include,PATH",
            "-Wa,PATH",
            "-Wl,PATH",
            "-Xclang -load",
            "-fplugin=PATH",
            "-MF PATH",
        ),
        *("-D @PATH", "'-DA=1\n#include \"PATH\"'", "-fprofile-use=PATH", "-mllvm -x", "-D", "'"),
    ],
)
def test_a_flag_outside_the_list_is_refused(tmp_path, flags):
    options = Options(cflags=flags.replace("PATH", str(tmp_path / "secret.h")))
    with pytest.raises(UsageError, match="`cflags`"):
        compile("int x;", options, language="c")


def test_no_path_of_the_server_is_shown(tmp_path):
    source = "#include <stdio.h>\nconst char *file = __FILE__, *base = __BASE_FILE__;\nint puts;"
    [message] = compile(source, language="c").diagnostics
    assert "/" not in message.message + message.help
    text = compile(source.replace("int puts;", ""), language="c").trace.text("input")
    assert 'c"main.c\\00"' in text
    assert "/" not in text


def test_an_exploding_macro_meets_a_named_limit():
    source = MACROS + "#define SAME(x) x\nint a[] = {SAME(M12)};"
    [message] = errors(source, limits=Limits(clang_bytes=300 * MIB))
    assert message == "clang needed more than its memory limit of 300 MiB"


def test_an_exploding_template_meets_a_named_limit():
    source = """
        template <int N, class T> struct Fork {
            static const int size = Fork<N - 1, T *>::size + Fork<N - 1, T[1]>::size;
        };
        template <class T> struct Fork<0, T> { static const int size = 0; };
        int size = Fork<60, int>::size;
    """
    options, limits = Options(cflags="-fexceptions"), Limits(clang_seconds=1)
    [error] = compile(source, options, language="c++", limits=limits, trace=False).diagnostics
    assert error.message == "clang took longer than its time limit of 1 s"


@pytest.mark.parametrize("how", ["crash", "parser_crash", "llvm_fatal_error"])
def test_a_crash_is_a_message(how):
    assert errors(f"#pragma clang __debug {how}\nint x;")[-1] == "clang crashed on this program"
