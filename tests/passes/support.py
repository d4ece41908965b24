from compiler import Options, compile
from compiler.interpreter import interpret


def optimized(source, passes, **options):
    return compile(
        source, Options(passes=tuple(passes), verify=True, **options), lower=False
    ).check()


def behaviour(source, passes, stdin=b""):
    module = compile(source, Options(passes=tuple(passes), verify=True), lower=False, trace=False)
    result = interpret(module.check().module, stdin, module.limits)
    return result.outcome, result.exit_code, result.stdout, result.stderr
