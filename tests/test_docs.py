"""Every example in the manual, the docstrings and the notebook runs; and imports point one way."""

import ast
import doctest
import os
import re
import shutil
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

import edulin
from edulin.cli import main

ROOT, SOURCE = Path(__file__).parent.parent, Path(edulin.__file__).parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = {
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(SOURCE.rglob("*.py"))
}
NEEDS = {"edulin.plot": "matplotlib", "BagOfWords": "scipy", "sklearn": "sklearn"}


def can_run(code):
    if re.search(r'load\("\w+/', code) and not os.environ.get("EDULIN_COURSE_DATA"):
        return False
    return all(find_spec(package) for word, package in NEEDS.items() if word in code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    if page.name == "courses.md" and os.environ.get("EDULIN_COURSE_DATA"):
        monkeypatch.chdir(ROOT / os.environ["EDULIN_COURSE_DATA"])
    words = page.read_text(encoding="utf-8")
    code = "\n".join(filter(can_run, re.findall(r"```pycon\n(.*?)```", words, re.S)))
    examples = doctest.DocTestParser().get_doctest(
        code.replace("\n\n", "\n<BLANKLINE>\n").replace("<BLANKLINE>\n>>>", ">>>"),
        {},
        page.name,
        None,
        0,
    )
    assert not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples).failed
    for command, output in re.findall(r"```console\n\$ edulin (.*?)\n(.*?)```", words, re.S):
        assert main(command.split()) == 0 and capsys.readouterr().out == output
    for link in re.findall(r"\]\(([^)#]+)", words):
        assert (page.parent / link).exists()


@pytest.mark.filterwarnings("ignore:No font for Chinese")
def test_the_quick_starts_command(tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    for name in ("train.tsv", "test.tsv"):
        shutil.copy(SOURCE / "news_sample.tsv", name)
    (command,) = re.findall(
        "^edulin (text .*)", (ROOT / "docs/quickstart.zh.md").read_text("utf-8"), re.M
    )
    assert main(command.split()) == 0


@pytest.mark.parametrize(
    "name", [name for name, path in MODULES.items() if b">>>" in path.read_bytes()]
)
def test_docstrings(name):
    if name == "edulin.estimators":
        pytest.importorskip("sklearn")
    results = doctest.testmod(import_module(name))
    assert results.attempted and not results.failed


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # Jupyter's own; the notebook's would be in its outputs
def test_notebook(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbclient.NotebookClient(nbformat.read(ROOT / "docs/tutorial.ipynb", 4)).execute()
    cells = {cell.source: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}
    ((player,),) = (outputs for source, outputs in cells.items() if "animate" in source)
    assert 'type="range"' in player.data["text/html"]
    assert "shrink only on violations" in notebook.cells[-1].outputs[0].data["text/plain"]
    assert "ConvergenceWarning" not in str(cells.values())


def test_imports_point_one_way_as_the_architecture_says():
    graph = {name: set() for name in MODULES if name != "edulin"}
    for name, imported in graph.items():
        for node in ast.walk(ast.parse(MODULES[name].read_bytes())):
            if isinstance(node, ast.ImportFrom):
                parts = {f"{node.module}.{alias.name}" for alias in node.names} & graph.keys()
                imported |= parts or {node.module} & graph.keys()
    TopologicalSorter(graph).prepare()  # raises on a cycle

    listing = re.search(
        r"```text\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.S
    )
    lines = [line.split("   ")[0].split(", ") for line in listing[1].splitlines()]
    depth = {folder: k for k, line in enumerate([["__main__"], *lines]) for folder in line}
    for name, imported in graph.items():
        own = name.split(".")[1]
        for other in (each for each in imported if each.split(".")[1] != own):
            assert depth[other.split(".")[1]] > depth[own], f"{name} imports {other}"
            assert other != "edulin.training.run", f"{name} reaches into a run"
