import re
from pathlib import Path

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from booststep_harness.strategies.step_stream import may_have_ended_a_step, steps_in

from scripted import completion, error, event
from shared_data import read_jsonl

KEY_STEP = "Complete the square on the left side."
STEPS = ["First.", KEY_STEP, *(f"Tail number {n} goes on and on." for n in range(40)), r"\boxed{1}"]
REDONE = ["First.", "Guided.", *STEPS[2:]]
# The first call to a server goes alone and is not streamed.
PROBLEMS = {"Opening": "1", "Real": "1"}


def writing(steps=STEPS, heading="**Step {}:** ", thinking=""):
    def solver(asked):
        if asked.problem == "Opening":
            return thinking + r"\boxed{1}"
        if asked.has_example:
            return f"{thinking}Step {asked.step}: Guided.\nStep {asked.step + 1}: Unasked."
        if asked.is_final_request:
            return r"\boxed{1}"
        first = int((re.search(r"Go on from Step (\d+)", asked.last) or "01")[1])
        numbered = list(enumerate(steps, 1))[first - 1 :]
        return thinking + "\n\n".join(heading.format(number) + step for number, step in numbered)

    return solver


@pytest.fixture
def lookahead(run, server, write_bank):
    bank = write_bank({"problem": "Another", "Step 1": KEY_STEP, "Step 2": "Never shown."})
    server.solver, server.seconds_a_chunk = writing(), 0.001

    def lookahead(**options):
        options = {"strategy": "lookahead", "bank": bank, "max_steps": 60, **options}
        options.setdefault("retriever", "tfidf")
        (_, result), summary = run(PROBLEMS, **options)
        return result, summary["usage"]["solver"]

    return lookahead


def texts(result):
    return [step.text for step in result.solution.steps]


def test_the_stream_is_cancelled_at_the_first_step_with_an_example(lookahead, server):
    result, usage = lookahead()
    _, cancelled, guided, rest = server.requests
    assert texts(result) == REDONE and result.solution.steps[1].first_try == KEY_STEP
    assert KEY_STEP in cancelled.streamed and "boxed" not in cancelled.streamed
    assert f"Key step: {KEY_STEP}" in guided.text and "Never shown" not in guided.text
    assert "Step 2: Guided." in rest.text and KEY_STEP not in rest.text
    assert (usage["estimated_calls"], usage["calls_without_tokens"]) == (1, 0)
    assert usage["output_tokens"] > 30 and usage["cost_usd"] > 0


def test_a_solution_with_no_example_takes_one_call(lookahead, server):
    server.solver = writing(REDONE)
    result, usage = lookahead()
    assert (texts(result), usage["calls"], usage["estimated_calls"]) == (REDONE, 2, 0)


@pytest.mark.parametrize("chunk_size", [None, 3, 10_000])
@pytest.mark.parametrize("heading", ["### Step {}.\n", ""])
def test_chunks_and_headings_make_no_difference(chunk_size, heading, lookahead, server):
    server.solver = writing(heading=heading, steps=[*STEPS[:-1], r"So \boxed{1}"])
    server.chunk_size, server.seconds_a_chunk = chunk_size, 0
    assert texts(lookahead()[0]) == [*REDONE[:-1], r"So \boxed{1}"]


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_thinking_is_neither_a_step_nor_a_query(opening, lookahead, server):
    thoughts = f"Step 1: {KEY_STEP}\nStep 2: \\boxed{{9}}\nStep 3: Hmm. " + "Let me see. " * 20
    server.solver = writing(thinking=f"{opening}{thoughts}</think>")
    result, usage = lookahead()
    assert (texts(result), usage["calls"], result.grade.answer) == (REDONE, 4, "1")


@pytest.mark.parametrize("refused", ["stream", "stream_options"])
def test_a_server_that_refuses_to_stream_or_to_count(refused, lookahead, server):
    write = server.solver
    refusal = f"Unsupported parameter: '{refused}'"
    server.solver = lambda asked: error(400, refusal) if refused in asked.body else write(asked)
    result, usage = lookahead()
    assert texts(result) == REDONE and usage["refused_parameters"] == [refused]
    assert usage["estimated_calls"] == (2 if refused == "stream_options" else 0)


@pytest.mark.parametrize("ending", [b"", b'data: {"error": {"message": "Lost"}}\n\n', b"data: {"])
def test_a_stream_that_is_cut_is_asked_again(ending, lookahead, server):
    write, faults = server.solver, [event({"delta": {"content": r"Step 1: \boxed{2}"}}) + ending]

    def solver(asked):
        if asked.body.get("stream") and faults:
            return web.Response(body=faults.pop(), content_type="text/event-stream")
        return write(asked)

    server.solver = solver
    assert texts(lookahead()[0]) == REDONE and not faults


def test_resuming_gives_the_same_solution_for_nothing(lookahead, server):
    first, paid = lookahead(run_dir="run")
    server.requests.clear()
    again, reused = lookahead(run_dir="run")
    assert (again.solution, server.requests) == (first.solution, [])
    assert reused == {**paid, "reused_calls": 4}
    finishes = [call["reply"]["finish"] for call in read_jsonl(Path("run/calls.jsonl"))]
    assert finishes == ["stop", "cancelled", "stop", "stop"]


@pytest.mark.parametrize(
    ("steps", "options", "stalled"),
    [
        (["Round."] * 200, {}, "repeated_step"),
        (REDONE, {"max_steps": 3}, "step_limit"),
        (["I give up."], {}, "empty_step"),
    ],
)
def test_a_loop_or_a_limit_ends_the_stream_and_asks_once(
    steps, options, stalled, lookahead, server
):
    server.solver = writing(steps)
    result, usage = lookahead(**options)
    assert (result.solution.stalled, result.grade.answer, usage["calls"]) == (stalled, "1", 3)
    assert all(texts(result)) and "Step 40" not in server.requests[1].streamed


def test_a_reply_that_is_cut_off_is_truncated(lookahead, server):
    server.solver = lambda asked: completion("Step 1: One.\nStep 2: Tw", finish="length")
    result, _ = lookahead()
    assert (texts(result), result.grade.outcome) == (["One.", "Tw"], "truncated")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Sure!\nStep 2: B.\n\nMore.\nStep 2 gave us that.", ["B.\n\nMore.\nStep 2 gave us that."]),
        ("B.\nStep 3: C.", ["B.", "C."]),
        ("Step 1: A.\nStep 2: B.\nStep 3: A.", ["B.", "A."]),
        ("Step 1: B.", ["B."]),
        ("So we get:\n\n$$x = 1$$\n\nThen stop.", ["So we get:\n\n$$x = 1$$", "Then stop."]),
    ],
)
def test_what_follows_step_1(reply, expected):
    assert steps_in(reply, ["A."], is_whole=True) == expected


PIECES = [
    "Step 1",
    "Step 2",
    "**Step 3**",
    "### ",
    "- ",
    ":",
    ".",
    "1",
    " gave",
    "\n",
    "\n\n",
    "A.",
]


@given(
    st.lists(st.sampled_from([*PIECES, "Some longer words follow here, and more."])).map("".join)
)
def test_any_start_of_a_reply_gives_the_first_of_its_steps(reply):
    whole, before = steps_in(reply, ["A."], is_whole=True), []
    for length in range(1, len(reply) + 1):
        finished = steps_in(reply[:length], ["A."], is_whole=False)
        assert finished == whole[: len(finished)]
        assert finished == before or may_have_ended_a_step(reply[:length], length - 1)
        before = finished
