"""Rust that Rx or one of its editions lacks: what it is called, and what to write instead."""

from compiler.support.diagnostics import Diagnostic, Span

_ABSENT = {
    "`unsafe`": "remove it: borrows are not checked",
    "`static mut`": "pass a `&mut` to the functions that change the value",
    "`extern`": "define the function in this file",
    "other crates": "only `std` is there; write what you need in this file",
    "`async`": "call the function directly",
    "raw pointers": "use `&T` or `&mut T`",
    "unions": "use an `enum`",
    "`macro_rules!`": "write a function; a generic one works for many types",
    "modules in other files": "write the module here: `mod name { … }`",
    "C strings": "remove the `c`",
    "`++` or `--`": "write `+= 1` or `-= 1`",
    "`~` operator": "bitwise not is `!`",
}

_PRINTING = "call `printInt(n)` or `printlnInt(n)`"
_BEYOND_EDITIONS = {
    "`for` loops": "write `let mut i: usize = 0; while (i < n) { …; i += 1; }`",
    "`match`": "write a chain of `if (x == …) { … } else if …`",
    "`if let` or `while let`": "test a `bool` or compare with `==`",
    "`let … else`": "test with `if`",
    "tuples": "define a struct with named fields",
    "tuple structs": "name the fields: `struct Pair { a: i32, b: i32 }`",
    "ranges": "count with a `while` loop",
    "slices": "use a reference to an array, `&[T; N]`",
    "closures": "define a `fn`, and pass it what it needs",
    "function values": "call the function directly, choosing with `if`",
    "loop labels": "set a flag, or move the loops into a function and `return`",
    "macros": f"write a function; to print, {_PRINTING}",
    "traits": "put the functions in a plain `impl Type { … }`",
    "modules": "write all items in one file",
    "`pub`": "remove it: every item and field is visible",
    "`static`": "use a `const`, or pass a `&mut` to the functions that change the value",
    "`const fn`": "remove `const`; constants cannot call functions",
    "`self: T` parameters": "write `self`, `mut self`, `&self` or `&mut self`",
    "patterns other than a name or `_`": "bind one name, then read its parts",
    "user generics": "write the item for each type that needs it",
    "type aliases": "write the type out",
    "the `?` operator": "write `if (c) { a } else { b }`, or test a result and `return`",
    "enum variants with data or explicit values": "keep the enum bare, beside a struct or `const`",
    "struct update syntax": "give every field, as in `x: base.x`",
    "assignment to several places": "assign to each in turn",
    "`_` in types": "write the type out",
    "the `!` type": "leave the result type out",
    "floating-point numbers": "scale to integers, such as thousandths",
    "byte literals": "remove the `b`",
    "raw identifiers": "choose a name that is not a keyword",
    "Unicode escapes": "write the character itself",
    "this attribute": "remove it: the only attribute is `#[derive(…)]` on an item",
}

# A token that the grammar has no use for, and the construct that it belongs to.
BY_TOKEN = {
    "unsafe": "`unsafe`",
    "extern": "`extern`",
    "async": "`async`",
    "await": "`async`",
    "~": "`~` operator",
}

# Words of other languages. They are plain names in Rx, so this is said only beside an error.
HABITS = {
    "and": "write `&&`",
    "or": "write `||`",
    "not": "write `!`",
    **dict.fromkeys(("def", "func", "function", "void"), "a function starts with `fn`"),
    **dict.fromkeys(("int", "var", "auto"), "write `let name: i32 = …;` or `fn name() -> i32`"),
    "class": "write a `struct`, and its methods in an `impl`",
}

# Names from Rust's library and from C, for when the program does not define them itself.
_ONE_THREAD = "a program has one thread"
_NO_WORLD = "a program can only read its input and write its output"
ABSENT_TYPES = {
    **dict.fromkeys(("int", "long", "unsigned"), "the integer types are `i32`, `u64` and so on"),
    **dict.fromkeys(("float", "double"), "the floating-point types are `f32` and `f64`"),
    "void": "leave the result type out, or write `()`",
    **dict.fromkeys(("thread", "mpsc", "Condvar", "atomic"), f"{_ONE_THREAD}: call the function"),
    **dict.fromkeys(("sync", "Arc", "Mutex", "RwLock"), f"{_ONE_THREAD}: use `Rc` and `RefCell`"),
    **dict.fromkeys(("fs", "File", "path", "Path", "PathBuf", "net", "env", "Command"), _NO_WORLD),
    **dict.fromkeys(("time", "Instant", "Duration"), "there is no clock; a run counts its cycles"),
    **dict.fromkeys(("any", "Any", "TypeId"), "types are gone at run time: use an `enum`"),
    **dict.fromkeys(("future", "Future", "pin", "Pin"), "there is no `async`"),
    "panic": "a panic ends the program, and cannot be caught: return a `Result`",
    **dict.fromkeys(
        ("rand", "serde", "serde_json", "regex", "itertools", "chrono", "tokio", "anyhow", "rayon"),
        "it is another crate, and only `std` is there",
    ),
}
ABSENT_VALUES = {
    **dict.fromkeys(("null", "NULL", "nullptr", "nil"), "Rx has no null: use an `Option`"),
    **dict.fromkeys(("printf", "puts", "cout"), 'print with `println!("{}", value)`'),
    **{
        name: f"it is a macro: write `{name}!`"
        for name in ("vec", "format", "write", "eprintln", "panic", "assert", "assert_eq", "todo")
    },
    "True": "write `true`",
    "False": "write `false`",
}
ABSENT_METHODS = {
    **dict.fromkeys(("as_ptr", "as_mut_ptr"), "Rx has no raw pointers"),
    **dict.fromkeys(("downcast", "downcast_ref"), "types are gone at run time: use an `enum`"),
    **dict.fromkeys(("length", "size"), "write `len`"),
}


def absent(construct: str, span: Span) -> Diagnostic:
    return Diagnostic(f"Rx has no {construct}", span, help=_ABSENT[construct])


def not_in_edition(edition: int, construct: str, span: Span) -> Diagnostic:
    message = f"edition {edition} does not allow {construct}"
    return Diagnostic(message, span, help=_BEYOND_EDITIONS[construct])
