import pytest
from hypothesis import given
from hypothesis import strategies as st

from booststep_harness.strategies.helpers.headings import cut_step, stops_after

COMMON = ["Step {}: ", "**Step {}** ", "**Step {}:** ", "### Step {}. ", "## **Step {}:** "]
RARE = ["STEP {} - ", "Step {}\n", "Step{}) ", "- **Step {}**: ", r"\textbf{{Step {}:}} "]
RARE += [
    "### ✅ Step {}: ",
    "**Step\u202f{}:** ",
    "### 步骤 {}\uff1a",
    "### {}. ",
    "🔹 **Step {}**: ",
]
RARE += ["**第{}步\uff1a** ", "Étape\u00a0{} : ", "**{}.** ", "#### **{}.** "]


@pytest.mark.parametrize("heading", COMMON + RARE)
def test_a_reply_is_cut_at_the_next_heading_however_it_is_written(heading):
    reply = f"{heading.format(2)}Add them.\n\n{heading.format(3)}Halve it."
    assert cut_step(reply, 2) == ("Add them.", True)


@pytest.mark.parametrize("heading", COMMON)
def test_a_server_stops_at_the_common_headings_and_leaves_no_marks(heading):
    reply = f"{heading.format(2)}Add them.\n\n---\n\n{heading.format(3)}Halve it."
    for stop in stops_after(2):
        reply = reply.partition(stop)[0]
    assert "Halve" not in reply
    assert cut_step(reply, 2)[0] == "Add them."


@pytest.mark.parametrize(
    ("reply", "step"),
    [
        ("Add them.", "Add them."),
        ("Add them.\nStep 3: Halve it.", "Add them."),
        ("Of course!\n\nStep 2: Add them.", "Add them."),
        ("Step 1: List them.\nStep 2: Add them.\nStep 3: Halve it.", "Add them."),
        ("Step 5: Add them.\nStep 6: Halve it.", "Add them."),
        ("Step 2: Add them. Step 3: Halve it.", "Add them."),
        ("**Step 2: Add them**\n$1+2=3$", "Add them\n$1+2=3$"),
        ("Step 2: **Add** them.", "**Add** them."),
        ("Step 2: -3 is the sum.", "-3 is the sum."),
        ("Step 2: Add them.\r\n\r\nStep 3: Halve it.", "Add them."),
        ("Step 2:", ""),
        ("2. Add them.", "Add them."),
        ("2.5 is the sum.", "2.5 is the sum."),
        ("2. Add them.\n3. Halve it.", "2. Add them.\n3. Halve it."),
        ("**Step 2 \u2013 Work.** Name it.", "Work. Name it."),
        ("Step 2: It is 2**3 in Python.", "It is 2**3 in Python."),
        ("第二步\uff1a相加。\n第三步\uff1a减半。", "相加。"),
        (
            "Step 2: Cases:\n1. Odd.\n2. Even.\n**3.5** is out.",
            "Cases:\n1. Odd.\n2. Even.\n**3.5** is out.",
        ),
    ],
)
def test_the_step_is_found_in_an_untidy_reply(reply, step):
    assert cut_step(reply, 2)[0] == step


def test_a_mention_of_a_step_is_not_a_heading():
    step = "Use the sum from Step 1: it is 7.\nStep 1 also gave the product, which Step 3 needs."
    assert cut_step(f"Step 2: {step}", 2) == (step, False)


sentences = st.text("abc xyz=+$\\{}0123\n", max_size=30).map(lambda middle: f"So {middle}.")


@given(st.lists(sentences, min_size=1, max_size=12), st.sampled_from(COMMON + RARE), st.data())
def test_any_step_is_recovered_from_a_whole_solution(steps, heading, data):
    reply = "\n\n".join(heading.format(number) + step for number, step in enumerate(steps, 1))
    number = data.draw(st.integers(1, len(steps)))
    assert cut_step(reply, number) == (steps[number - 1], number < len(steps))
