import pytest

from scripted import completion

WORKED = {
    "problem": "Find the hypotenuse.",
    "Step 1": "Label the legs.",
    "Step 2": "Apply the Pythagorean theorem.",
    "Step 3": "Take a square root.",
}


@pytest.fixture
def booststep(run, write_bank):
    return lambda *args, **options: run(
        *args, strategy="booststep", bank=write_bank(WORKED), **options
    )


def three_steps(asked):
    """Runs on to the end as real models do. Its second step is like one in the bank."""
    second = "Guided by the example." if asked.has_example else "Apply the Pythagorean theorem."
    steps = ["Draw it.", second, r"So \boxed{1}."]
    return "\n\n".join(f"Step {n}: {step}" for n, step in enumerate(steps, 1) if n >= asked.step)


def test_zero_shot_makes_one_call_and_keeps_the_whole_reply(run, server):
    server.solver = lambda asked: "Step 1: expand.\n\nStep 2: \\boxed{1}"
    (result,), _ = run()
    assert result.solution.text == "Step 1: expand.\n\nStep 2: \\boxed{1}"
    assert len(server.requests) == 1


def test_stepwise_makes_one_call_a_step_and_shows_no_example(run, server):
    server.solver = three_steps
    (result,), _ = run(strategy="stepwise")
    assert [(a.step, a.has_example) for a in server.requests] == [(n, False) for n in (1, 2, 3)]
    assert result.grade.symbolic


def test_booststep_redoes_only_the_step_that_has_an_example(booststep, server):
    server.solver = three_steps
    (result,), summary = booststep()
    calls = [(asked.step, asked.has_example) for asked in server.requests]
    assert calls == [(1, False), (2, False), (2, True), (3, False)]
    assert result.solution.text == (
        "Step 1: Draw it.\n\nStep 2: Guided by the example.\n\nStep 3: So \\boxed{1}."
    )
    guided = result.solution.steps[1]
    assert (guided.first_try, guided.example.similarity) == (WORKED["Step 2"], 1)
    assert summary["tasks"]["task"]["example_rate"] == 1 / 3


def test_an_example_ends_at_its_key_step_and_guides_one_step(booststep, server):
    server.solver = three_steps
    booststep()
    _, _, guided, following = server.requests
    assert WORKED["problem"] in guided.text and WORKED["Step 1"] in guided.text
    assert f"Key step: {WORKED['Step 2']}" in guided.text
    assert WORKED["Step 3"] not in guided.text
    assert "Pythagorean" not in following.text and "Guided by the example." in following.text


@pytest.mark.parametrize(("options", "calls"), [({}, 1), ({"threshold": 0.3}, 2)])
def test_a_weak_match_is_rejected_at_the_threshold(options, calls, booststep, server):
    server.solver = lambda asked: r"Step 1: By a theorem, \boxed{1}"
    booststep(**options)
    assert len(server.requests) == calls


def test_a_problem_is_never_its_own_example(booststep, server):
    server.solver = three_steps
    _, summary = booststep({"Find the hypotenuse": "1"})
    assert not any(asked.has_example for asked in server.requests)
    assert summary["tasks"]["task"]["excluded_bank_problems"] == 1


def test_the_model_never_sees_the_gold_answer(booststep, server):
    server.solver = three_steps
    booststep({"Question": "31415"})
    assert not any("31415" in asked.text for asked in server.requests)


def test_the_server_is_asked_to_stop_at_the_next_heading(run, server):
    server.solver = three_steps
    run(strategy="stepwise")
    assert "\nStep 3" in server.requests[1].body["stop"]


@pytest.mark.parametrize(
    ("step", "stalled", "steps"),
    [("Round again.", "repeated_step", 2), ("Go {}.", "step_limit", 4)],
)
def test_a_stall_ends_with_one_recorded_request_for_the_answer(step, stalled, steps, run, server):
    server.solver = lambda asked: (
        r"\boxed{1}" if asked.is_final_request else f"Step {asked.step}: {step.format(asked.step)}"
    )
    (result,), summary = run(strategy="stepwise", max_steps=4)
    assert [asked.is_final_request for asked in server.requests] == [False] * steps + [True]
    assert step.format(1) in server.requests[-1].last
    assert (result.solution.stalled, result.grade.symbolic) == (stalled, True)
    assert summary["tasks"]["task"]["final_answer_requests"] == 1


@pytest.mark.parametrize(("first", "outcome"), [("Draw it.", "answered"), ("", "unanswered")])
def test_an_empty_step_is_asked_for_an_answer_only_after_some_working(first, outcome, run, server):
    steps = {1: f"Step 1: {first}", 2: "Step 2:", None: r"\boxed{1}"}
    server.solver = lambda asked: steps[asked.step]
    (result,), _ = run(strategy="stepwise")
    assert (result.solution.stalled, result.grade.outcome) == ("empty_step", outcome)


def test_a_mention_of_the_box_does_not_end_the_steps(run, server):
    server.solver = lambda asked: r"\boxed{1}" if asked.step == 2 else r"It goes in \boxed{} later."
    (result,), _ = run(strategy="stepwise")
    assert (len(result.solution.steps), result.grade.answer) == (2, "1")


def test_a_step_that_hits_the_token_limit_truncates_the_solution(run, server):
    server.solver = lambda asked: completion("Step 1: On and on and", finish="length")
    (result,), _ = run(strategy="stepwise")
    assert (result.grade.outcome, len(server.requests)) == ("truncated", 1)


def test_a_limit_reached_after_the_step_ended_truncates_nothing(run, server):
    replies = {1: "Step 1: Draw it.\nStep 2: On and", 2: "Step 2: \\boxed{1}\nStep 3: On and"}
    server.solver = lambda asked: completion(replies[asked.step], finish="length")
    (result,), _ = run(strategy="stepwise")
    assert (result.solution.cut_off, result.grade.symbolic) == (False, True)


THINKING = "Apply the Pythagorean theorem.\nStep 2: \\boxed{9}\nStep 3: no"


@pytest.mark.parametrize(
    "reply",
    [
        lambda step: f"<think>{THINKING}</think>{step}",
        lambda step: f"{THINKING}</think>\n\n{step}",
        lambda step: completion(step, reasoning_content=THINKING),
    ],
    ids=["tags", "opening tag in the prompt", "own field"],
)
def test_thinking_is_never_a_step_a_query_or_an_answer(reply, booststep, server):
    server.solver = lambda asked: reply("Step 1: Draw it." if asked.step == 1 else r"\boxed{1}")
    results, _ = booststep(5)
    assert {r.solution.text for r in results} == {"Step 1: Draw it.\n\nStep 2: \\boxed{1}"}
    assert len(server.requests) == 10


def test_a_model_that_starts_thinking_later_is_asked_again_and_both_calls_are_billed(run, server):
    replies = {1: "Step 1: Draw it.", 2: f"<think>{THINKING}</think>\\boxed{{1}}"}
    server.solver = lambda asked: replies[asked.step]
    (result,), summary = run(strategy="stepwise")
    assert result.grade.answer == "1"
    assert summary["usage"]["solver"]["output_tokens"] == 10 * len(server.requests) == 30


def test_later_steps_may_end_the_solution_instead(run, server):
    server.solver = three_steps
    run(strategy="stepwise")
    assert [r"\boxed{}" in asked.last for asked in server.requests] == [False, True, True]


PARAGRAPHS = [
    f"{opening} {'This sentence only fills the paragraph with some working. ' * 2}{ending}"
    for opening, ending in [("Draw it.", r"A leg is $\boxed{7}$."), ("Name it.", "Go on.")]
]
PARAGRAPHS += ["Apply the Pythagorean theorem. " * 4 + r"So $c = \boxed{1}$."]


@pytest.mark.parametrize(
    "closing",
    ["", "\n\nThe answer is $\\boxed{1}$.", "\n\nI hope that this helps." + " Ask again." * 12],
)
def test_a_whole_solution_is_divided_into_steps_that_cost_nothing_more(closing, run, server):
    server.solver = lambda asked: "\n\n".join(PARAGRAPHS) + closing
    (result,), _ = run(strategy="stepwise", max_steps=2)
    steps = [step.text for step in result.solution.steps]
    assert steps == [*PARAGRAPHS[:2], PARAGRAPHS[2] + closing]
    assert (len(server.requests), result.grade.answer, result.solution.stalled) == (1, "1", None)


def test_each_part_of_a_whole_solution_is_a_first_try(booststep, server):
    server.solver = lambda asked: (
        r"Guided to \boxed{2}" if asked.has_example else "\n\n".join(PARAGRAPHS)
    )
    (result,), _ = booststep()
    assert [(asked.step, asked.has_example) for asked in server.requests] == [(1, False), (3, True)]
    assert (result.solution.steps[2].first_try, result.grade.answer) == (PARAGRAPHS[2], "2")
