"""The page, in real Chromium."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from booststep_harness.report.page.maths import pieces_of

from visual_data import mathverse_row, write_tsv

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
HOSTILE = (
    "</script><img src=x onerror=\"document.title='run'\"><!-- "
    r"$\text{</mtext><img src=x>}$ $\href{javascript:1}{x}$ \boxed{<b>1</b>}"
)


@pytest.fixture
def open_page():
    """The page must raise no error, and ask for nothing but itself."""
    if not CHROMIUM:
        pytest.skip("needs Chromium on PATH")
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        address = Path("out/report.html").absolute().as_uri()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda sent: sent.url == address or faults.append(sent.url))

        def open_page():
            page.goto(address)
            return page

        yield open_page
    assert faults == []


def test_problems_are_filtered_searched_and_traced(booststep, demo, open_page):
    booststep("compare --tasks booststep_demo --strategies zero_shot,booststep -o out")
    page = open_page()
    assert page.locator(".point").count() == 2 and page.locator(".gain").count() == 1
    listed = page.locator("#problems button")
    for name, problems in {"Broken": 2, "Unanswered or truncated": 1, "Fixed": 9}.items():
        page.select_option("#filter", name)
        expect(listed).to_have_count(problems)
    listed.nth(1).click()
    expect(page.locator("#trace h3")).to_have_text("demo-12")
    cells = page.locator("#trace .row").first.locator(".cell")
    expect(cells.locator("small")).to_have_text(["First try", "Example, similarity 1.00", "Step 1"])
    assert len({cell.bounding_box()["y"] for cell in cells.all()}) == 1
    expect(page.locator("#trace mfrac").first).to_be_visible()
    page.select_option("#filter", "All")
    for query, problems in {"ZZLOST": 1, "zzguided": 9, "sopranos": 1, "no such": 0}.items():
        page.fill("#search", query)
        expect(page.locator("#count")).to_have_text(f"{problems} of 20 problems")
    page.fill("#search", "zzguided")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#trace h3")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_what_a_model_writes_is_shown_and_never_run(booststep, server, open_page):
    server.solver = lambda asked: HOSTILE
    Path("q.jsonl").write_text(
        json.dumps({"id": HOSTILE, "question": HOSTILE, "answer": "<u>2</u>"})
    )
    booststep("compare --tasks booststep_file --model-args questions=q.jsonl -o out")
    page = open_page()
    expect(page.locator("#trace .cell").first).to_contain_text("</script><img src=x onerror")
    assert page.locator("img, #trace a, #trace b, #trace u").count() == 0


def test_the_tree_the_votes_and_the_picture_are_drawn(
    booststep, server, open_page, monkeypatch, tmp_path
):
    write_tsv(
        tmp_path / "data/mathverse/MathVerse_MINIVDom.tsv",
        [mathverse_row(1, "Find L.\nChoices:\nA:0\nB:\\sqrt{1}", "B")],
    )
    monkeypatch.setenv("BOOSTSTEP_DATA", str(tmp_path / "data"))
    draws = count()

    def solver(asked):
        draw = next(draws)
        is_over = asked.step in (None, 3) or draw == 2
        return rf"zz{draw} \boxed{{{draw % 2}}}" if is_over else f"zz{draw}"

    server.solver = solver
    server.critic = lambda asked: "AB"[asked.attempts[0] > asked.attempts[1]]
    booststep("compare --tasks mathverse --strategies tree,self_consistency -o out")
    page = open_page()
    expect(page.locator("#trace img")).to_have_js_property("naturalWidth", 40)
    expect(page.locator("#trace .cell.chosen").first).to_contain_text("votes")
    expect(page.locator("#trace > .prose msqrt")).to_be_visible()
    page.select_option("#arm", "tree")
    # 2.1 has an answer, so the only open path is the second that was kept.
    expect(page.locator("#trace")).to_contain_text("3.1 from 2.3")
    assert page.locator("#trace .branches line").count() == 6


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"So $x^2$ and \(y\), then \[z\] or $$w$$.", 4),
        (r"\begin{align*} a &= b \end{align*} is \boxed{\frac{1}{2}} \(\mbox{cm}\)", 3),
        (r"It costs $5 or $6, or \$7 and \$8.", 0),
        (r"$\nosuchcommand$ and an open $x", 0),
        ("$" + r"\sqrt" * 290 + " x$ and $" + "{" * 740 + "}" * 740 + "$", 2),
    ],
)
def test_maths_is_converted_and_no_text_is_lost(text, formulas):
    pieces = pieces_of(text)
    assert sum(isinstance(piece, tuple) for piece in pieces) == formulas
    assert "".join(piece if isinstance(piece, str) else piece[0] for piece in pieces) == text
