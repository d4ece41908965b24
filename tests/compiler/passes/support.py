from compiler import Options, compile
from compiler.driver.context import Context
from compiler.execute.interpreter import interpret
from compiler.frontend.llvm_ir import parse_ir
from compiler.pipeline import LEVELS, PASSES


def optimized(source, passes, **options):
    return compile(
        source, Options(passes=tuple(passes), verify=True, **options), lower=False
    ).check()


def behaviour(source, passes, stdin=b"", unchecked=False):
    options = Options(passes=tuple(passes), verify=True, unchecked=unchecked)
    module = compile(source, options, lower=False, trace=False)
    result = interpret(module.check().module, stdin, module.limits)
    return result.outcome, result.exit_code, result.stdout, result.stderr


def check(source, passes, stdout, stdin=b"", status=0, unchecked=False):
    """That it behaves so without passes, with those named, and at each level."""
    for listed in ((), passes.split(), LEVELS[1], LEVELS[2]):
        assert behaviour(source, listed, stdin, unchecked)[1:3] == (status, stdout), listed


def run_passes(text, passes):
    module, ctx = parse_ir(text), Context(Options(verify=True))
    for name in passes:
        ctx.run_pass(PASSES[name], module)
    return module
