"""The manual's commands run and print what it says, and nothing public is left out of it."""

import os
import re
import subprocess
import sys

import pytest
import typer

import compiler
from app.cli import cli
from app.examples import examples
from app.settings import Settings
from compiler.pipeline import PASSES
from compiler.tools.explain import STAGES, explain_stage
from tests.app.cli.support import environment
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)
BLOCK = re.compile(r"(?:as `([\w.]+)`:\n\n)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
STAGE_NAMES = sorted({name for names in STAGES.values() for name in names} | set(PASSES))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```console" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_console_sessions(page, tmp_path):
    """A block after "as `name`:" is saved as that file. In a session, `...` stands for any text."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    launcher = tmp_path / "phiscope"
    launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m app "$@"\n')
    launcher.chmod(0o755)
    variables = environment(PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    for name, language, text in BLOCK.findall(page.read_text("utf-8")):
        if name:
            (tmp_path / name).write_text(text)
        for step in (
            re.split(r"^\$ ", text, flags=re.MULTILINE)[1:] if language == "console" else ()
        ):
            command, _, expected = step.partition("\n")
            done = subprocess.run(
                command,
                shell=True,
                cwd=tmp_path,
                env=variables,
                input="",
                text=True,
                capture_output=True,
                timeout=300,
            )
            pattern = ".*".join(map(re.escape, expected.strip().split("...")))
            assert re.fullmatch(pattern, done.stdout.strip(), re.DOTALL), (
                command,
                done.stdout,
                done.stderr,
            )
            assert done.returncode == 0 or "bisect" in command, done.stderr


def test_the_library_example(capsys):
    (code,) = [
        text
        for _, kind, text in BLOCK.findall((ROOT / "docs/guide/cli.md").read_text("utf-8"))
        if kind == "python"
    ]
    exec(code, {})
    assert "define i32 @main" in capsys.readouterr().out


def test_everything_public_is_documented():
    commands = typer.main.get_command(cli).commands
    flags = {
        flag
        for c in commands.values()
        for p in c.params
        for flag in p.opts
        if flag.startswith("--")
    }
    wanted = [
        *(f"`{name}" for name in (*commands, *flags, *compiler.__all__)),
        *(f"`{name}`" for name in STAGE_NAMES),
        *(f"PHISCOPE_{name.upper()}" for name in Settings.model_fields),
    ]
    assert [word for word in wanted if word not in MANUAL] == []


def test_every_stage_is_explained_and_shown_by_an_example():
    shown = {name for example in examples().values() for name in example.shows}
    options = compiler.Options(verify=True, show_runtime=True)
    stages = compiler.compile("fn main() {}", options).check().trace.manifest.stages
    names = {stage.name for stage in stages} | set(STAGE_NAMES)
    assert sorted(name for name in names if not explain_stage(name)) == []
    assert sorted(names - shown) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(
        r"\]\((?!https?:)([^)#\s]+)", re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []
