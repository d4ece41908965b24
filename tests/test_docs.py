"""The manual's commands run, what it refers to exists, and nothing public is left out of it."""

import os
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from pkgutil import resolve_name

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
BLOCK = re.compile(r"(?:as\s`([\w.]+)`:\n\n)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SOURCE_FOLDERS = ["app", "benchmarks", "compiler", "examples", "static/src", "templates", "tests"]
SOURCES = [
    path
    for folder in SOURCE_FOLDERS
    for path in (ROOT / folder).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]
STAGE_NAMES = sorted({name for names in STAGES.values() for name in names} | set(PASSES))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def code_spans(page):
    return re.findall(r"`([^`]+)`", prose(page))


def anchors(page):
    """The ids that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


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
            assert done.returncode == 0 or re.search("bisect|prove|compare", command), done.stderr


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
    spans = [span for page in PAGES for span in code_spans(page)]
    # Only a span's first word counts: `Op.ADD` and `call(trace)` do, `Options` does not for `Op`.
    documented = {re.match(r"[\w-]*", span)[0] for span in spans}
    settings = [f"PHISCOPE_{name.upper()}" for name in Settings.model_fields]
    assert {*commands, *flags, *compiler.__all__, *settings} - documented == set()
    assert set(STAGE_NAMES) - set(spans) == set()


def test_every_stage_is_explained_and_shown_by_an_example():
    shown = {name for example in examples().values() for name in example.shows}
    options = compiler.Options(verify=True, show_runtime=True)
    stages = compiler.compile("fn main() {}", options).check().trace.manifest.stages
    names = {stage.name for stage in stages} | set(STAGE_NAMES)
    assert sorted(name for name in names if not explain_stage(name)) == []
    assert sorted(names - shown) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), path


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert [p for p in others if f"]({p.relative_to(ROOT)})" not in prose(readme)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_source_paths_exist(page):
    """A path may leave out its first folders, and `NAME` stands for any name."""
    files = [path.relative_to(ROOT) for path in (*SOURCES, *ROOT.glob("*.*"))]
    known = {f"/{file}" for file in files} | {f"/{up}/" for file in files for up in file.parents}
    # Files that the reader is told to save, and the corpus's own tool.
    elsewhere = {name for name, _, _ in BLOCK.findall(page.read_text("utf-8"))} | {"rvcost.py"}
    path_like = r"\w[\w./-]*(/|\.(py|rx|ll|s|js|css|html|toml|yaml|db))|(app|compiler)/[\w/]+"
    paths = {span for span in code_spans(page) if re.fullmatch(path_like, span)} - elsewhere
    for path in paths:
        pattern = f"*/{path.replace('NAME', '*')}"
        assert any(fnmatchcase(name, pattern) for name in known), path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_names_exist(page):
    for module in re.findall(r"\b(?:benchmarks|tests)(?:\.\w+)+", page.read_text("utf-8")):
        path = ROOT / module.replace(".", "/")
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), module
    for span in code_spans(page):
        if re.fullmatch(r"(app|compiler)(\.\w+)+", span):
            resolve_name(span)


def test_pages_that_the_code_names_exist():
    named = {
        page
        for source in (*SOURCES, ROOT / "compose.yaml")
        for page in re.findall(rb"\bdocs/[\w/-]+\.md", source.read_bytes())
    }
    assert named
    assert [page for page in named if not (ROOT / page.decode()).exists()] == []
