"""The program of a seed. Its first line is a comment that holds its input."""

from tests.generator.course.programs import CoursePrograms
from tests.generator.full.programs import FullPrograms


def generate(seed, *, full=False, portable=False, as_rust=False):
    """A `full` program may use all of Rx, and is Rust as it stands.

    Any other keeps to the course's subset. A `portable` one of those means the same in Rust, and
    `as_rust` spells that same program for rustc.
    """
    if full:
        return FullPrograms(seed).program()
    return CoursePrograms(seed, portable=portable, as_rust=as_rust).program()
