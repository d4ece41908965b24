import compiler
from compiler.support.limits import DEFAULT_LIMITS
from compiler.support.options import Options, RunOptions


def program(text):
    """A test's text is `items --- body of main`, or only the body."""
    items, _, body = text.rpartition("---")
    return f"{items}\nfn main() {{ {body} }}"


def lowered(source, *, limits=DEFAULT_LIMITS, trace=False, **options):
    options = Options(opt=0, verify=True, **options)
    result = compiler.compile(
        source, options, language="rx", limits=limits, trace=trace, lower=False
    )
    assert result.failure is None, result.failure
    return result


def messages(source, **options):
    return [diagnostic.message for diagnostic in lowered(source, **options).diagnostics]


def interpreted(source, stdin=b"", **options):
    return lowered(source, **options).check().run(stdin, RunOptions(engine="interp"))
