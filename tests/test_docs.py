import re
from pathlib import Path

from booststep_harness.bank import open_bank
from booststep_harness.settings import Settings

DOCS = Path(__file__).parents[1] / "docs"


def test_the_options_page_lists_exactly_the_options():
    table = (DOCS / "options.md").read_text().partition("## Keys")[0]
    first_cells = "".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_cells)) == set(Settings.model_fields)


def test_the_documented_bank_opens(tmp_path):
    example = re.search(r"```json\n(.*?)```", (DOCS / "banks.md").read_text(), re.DOTALL)[1]
    (tmp_path / "bank.jsonl").write_text(example)
    assert open_bank("bank.jsonl").steps[-1].endswith(r"\boxed{4}$.")
