"""The functions of C's library that compute a number from numbers, and their signatures.

A signature is the result, a colon and the parameters: `i` is `int`, `l` is `long`, `f` is `float`
and `d` is `double`. A second result goes through a pointer, `I` or `D`.
"""

_MATH = {
    "d:d": """
        acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor
        lgamma log log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma
        trunc""",
    "d:dd": "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
    "d:ddd": "fma",
    "d:di": "ldexp scalbn",
    "d:dI": "frexp",
    "d:dD": "modf",
    "d:ddI": "remquo",
    "i:d": "__fpclassify ilogb",
    "l:d": "llrint llround lrint lround",
}
_CTYPE = """
    isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper
    isxdigit tolower toupper"""

SIGNATURES = {
    name + suffix: signature.translate(types)
    for suffix, types in (("", {}), ("f", str.maketrans("dD", "fF")))
    for signature, names in _MATH.items()
    for name in names.split()
} | dict.fromkeys(_CTYPE.split(), "i:i")
