import re
from pathlib import Path

import pytest


def test_the_examples_of_the_python_page_run_in_order(capsys):
    page = Path(__file__).resolve().parents[3] / "docs" / "python.md"
    if not page.exists():
        pytest.skip("the tests are not in a checkout of the repository")
    examples = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    exec(compile("\n".join(examples), str(page), "exec"), {})
    assert "motion" in capsys.readouterr().out
