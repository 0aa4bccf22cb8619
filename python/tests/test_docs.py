"""Every Python example in the docs runs, and prints what its comments say."""

import re

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_examples(page, root, tmp_path, monkeypatch, capsys):
    path = root / page
    blocks = (
        re.findall(r"```python\n(.*?)```", path.read_text("utf-8"), re.S) if path.exists() else []
    )
    if not blocks:
        pytest.skip(f"{page} has no Python example")
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks:
        exec(compile(block, page, "exec"), names)
        printed = capsys.readouterr().out.splitlines()
        for promised in re.findall(r"^print\(.*\)  # (.*)$", block, re.M):
            assert promised in printed
