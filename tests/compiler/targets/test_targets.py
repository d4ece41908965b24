"""Each target is one record, which the rest of the code reads instead of testing its name."""

import ast
import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import llvmlite.binding as llvm
import pytest
from elftools.elf.enums import ENUM_E_MACHINE, ENUM_RELOC_TYPE_x64

from compiler.link.relocations import kinds_of
from compiler.targets import DEFAULT_TARGET, NATIVE_TARGET, TARGETS, TargetName
from compiler.tools.explain import OPCODES

ROOT = Path(__file__).parents[3]
MAY_NAME_TARGETS = (
    "compiler/targets/",
    "compiler/backend/riscv/",
    "compiler/support/isolation/memory_file.py",  # names the host's processor, not a target
    "compiler/frontend/c/clang.py",  # names musl's folders
    "compiler/llvm/optimizer/offers.py",  # names LLVM's architectures
)
each_target = pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)


def names_in_python(source):
    """The lines with a target's name as a string: compared with, a key, or a default."""
    nodes = ast.walk(ast.parse(source))
    return [n.lineno for n in nodes if isinstance(n, ast.Constant) and n.value in TARGETS]


def names_in_text(source):
    quoted = re.compile(rf"""(["'`])(?:{"|".join(TARGETS)})\1""")
    return [number for number, line in enumerate(source.splitlines(), 1) if quoted.search(line)]


@pytest.mark.parametrize(
    ("pattern", "find"),
    [
        ("compiler/**/*.py", names_in_python),
        ("app/**/*.py", names_in_python),
        ("templates/**/*.html", names_in_text),
        ("static/src/**/*.js", names_in_text),
    ],
)
def test_only_a_targets_own_modules_name_it(pattern, find):
    paths = [path.relative_to(ROOT).as_posix() for path in ROOT.glob(pattern)]
    assert paths
    found = [
        f"{path}:{line}"
        for path in paths
        if not path.startswith(MAY_NAME_TARGETS)
        for line in find((ROOT / path).read_text("utf-8"))
    ]
    assert not found, "read a field of the target's record instead"


@pytest.mark.parametrize("find", [names_in_python, names_in_text])
@pytest.mark.parametrize("line", ['target != "riscv64"', "target in ('x86_64',)", '{"x86_64": 1}'])
def test_the_search_finds_a_name(find, line):
    assert find(f"pass\n{line}") == [2]


def test_the_registry_agrees_with_itself():
    assert [target.name for target in TARGETS.values()] == [*TARGETS] == [*get_args(TargetName)]
    assert TARGETS[DEFAULT_TARGET].own_back_end
    assert NATIVE_TARGET in TARGETS


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("compiler.targets", {"llvmlite", "unicorn", "capstone", "elftools"}),
        ("compiler.compilation", {"elftools"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(module, heavy):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).split()
    assert not heavy & set(loaded)


@each_target
def test_every_part_that_a_record_names_exists(target):
    parts = [target.processor, target.llvm.decoder, target.llvm.lacking_conventions, target.machine]
    assert all(map(resolve_name, filter(None, parts)))
    linking = target.linking
    used = {*linking.startup_relocations.values(), *linking.differences.values()}
    assert used <= kinds_of(target.name).keys()
    assert linking.elf_machine in ENUM_E_MACHINE.values()
    assert OPCODES[target.assembly.glossary]


@each_target
def test_the_abi_gives_each_register_one_role(target):
    abi = target.abi
    roles = [*abi.arguments, *abi.temporaries, *abi.callee_saved, abi.stack_pointer]
    assert len(set(roles)) == len(roles)
    assert {*roles, *abi.results, abi.frame_pointer} <= set(target.general.registers)
    floats = [*abi.float_arguments, *abi.float_temporaries, *abi.float_callee_saved]
    assert len(set(floats)) == len(floats)
    assert {*floats, *abi.float_results} <= set(target.floating.registers)


@each_target
def test_the_layout_is_llvms(target):
    llvm.initialize_all_targets()
    machine = llvm.Target.from_triple(target.llvm.triple).create_target_machine(
        target.llvm.cpu, target.llvm.features, abiname=target.llvm.abi
    )
    assert str(machine.target_data) == target.data_layout
    pointer = llvm.parse_assembly("@p = global ptr null").get_global_variable("p").type
    assert machine.target_data.get_abi_size(pointer) == target.pointer_bytes


def test_x86_relocations_have_the_numbers_of_the_elf_standard():
    for name, kind in kinds_of("x86_64").items():
        assert kind.number == ENUM_RELOC_TYPE_x64[name]
