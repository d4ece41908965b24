from compiler import Options, compile
from compiler.execute.interpreter import interpret
from compiler.pipeline import LEVELS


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
