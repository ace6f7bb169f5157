"""Run the examples in the README and in docs/ as doctests."""

import doctest

import pytest

from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES_WITH_EXAMPLES = [page for page in PAGES if ">>>" in page.read_text(encoding="utf-8")]


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=lambda page: page.name)
def test_documented_examples_produce_the_documented_output(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # doctest would parse a closing code fence as expected output.
    lines = page.read_text(encoding="utf-8").splitlines()
    text = "\n".join("" if line.lstrip().startswith("```") else line for line in lines)
    # As in the REPL, so that cloudpickle serializes the examples' functions by value.
    namespace = {"__name__": "__main__"}
    examples = doctest.DocTestParser().get_doctest(text, namespace, page.name, str(page), 0)
    failure_count, example_count = doctest.DocTestRunner(verbose=False).run(examples)
    assert example_count > 0
    assert failure_count == 0
