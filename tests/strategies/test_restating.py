import pytest

from booststep_harness.answers.boxes import final_answer
from booststep_harness.strategies.helpers.restating import only_restates

from shared_data import DATA, needs_data, read_jsonl, recorded_solutions

FOUND = "Subtracting leaves 6 - 4.\n\nSo the path is 2 km long."


@pytest.mark.parametrize(
    "steps",
    [
        [FOUND, "Verify this by adding 4.\n\nThe path is indeed 2 km long."],
        [FOUND, "Confirm the length, as 4 + 2 = 6.\n\nSo the path is 2 km long."],
        [FOUND, "We have already found the length. The final answer is 2."],
        ["The answer is 7.5.", "Put another way, the answer is $7.5$."],
    ],
)
def test_going_over_the_answer_is_noticed(steps):
    assert only_restates(steps)


@pytest.mark.parametrize(
    "steps",
    [
        [],
        ["We have already seen that the answer is indeed 2."],
        ["The roots are 5 and 2.", "Verify each root in the equation, beginning with 2."],
        [FOUND, "Verify the sum. The answer is 3, not what we had."],
        ["With red first, 3 go next.\n\nThat is 6 ways.", "With blue, too.\n\nThat is 6 ways."],
        ["Verify that it is even.", "Verify that it is indeed odd."],
    ],
)
def test_work_that_goes_on_is_left_alone(steps):
    assert not only_restates(steps)


@needs_data
def test_no_recorded_solution_is_ended_before_its_answer():
    for solution in recorded_solutions() + read_jsonl(
        DATA / "prm800k/phase1_train_solutions.jsonl"
    ):
        steps = solution["steps"]
        for n, step in enumerate(steps[:-1], 1):
            if only_restates(steps[:n]) and not final_answer(step):
                assert solution["answer"] in step


@pytest.mark.parametrize("strategy", ["stepwise", "tree"])
def test_the_answer_is_then_asked_for(strategy, run, server):
    steps = {1: FOUND, 2: "Verify this.\n\nIt is indeed 2.", None: r"\boxed{2}"}
    server.solver = lambda asked: steps[asked.step]
    (result,), _ = run({"How long?": "2"}, strategy=strategy, bank="starter")
    assert (result.solution.stalled, result.grade.symbolic) == ("restated_answer", True)
    assert "It is indeed 2." in server.requests[-1].last


@pytest.mark.parametrize("strategy", ["booststep", "lookahead"])
@pytest.mark.parametrize(
    ("steps", "gets_example"),
    [
        (["Add them.", r"So the final answer is \boxed{x=1}."], False),
        (["Add them.", r"So the final answer is $3 - 2 = \boxed{1}$."], True),
        ([r"So the final answer is \boxed{1}."], True),  # All that a model that thinks may show.
    ],
)
def test_announcing_needs_no_example(strategy, steps, gets_example, run, server, write_bank):
    bank = write_bank({"problem": "Another", "Step 1": r"So the final answer is \boxed{6}."})
    server.solver = lambda asked: steps[asked.step - 1] if asked.step else "\n\n".join(steps)
    run(strategy=strategy, bank=bank, retriever="tfidf")
    assert any(asked.has_example for asked in server.requests) == gets_example
