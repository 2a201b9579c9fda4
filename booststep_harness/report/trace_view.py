"""A trace as rows of labelled texts, which the page sets side by side and the terminal lists."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from booststep_harness.answers.boxes import final_answer
from booststep_harness.report import wording
from booststep_harness.report.arm import Arm, Attempt, Record
from booststep_harness.runs.spend import Spend
from booststep_harness.storage.text import one_line
from booststep_harness.strategy_names import our_strategy_names

WITHHELD = "This benchmark's text is withheld, and so are the replies, which may quote it."
_STALLED = {
    "repeated_step": "a step was repeated",
    "empty_step": "the model wrote no more",
    "loop": "the reply repeated itself until the token limit",
    "restated_answer": "a step only went over the answer again",
    "no_box": "the reply had no box",
    "step_limit": "the step limit was reached",
}
_HOW_A_TREE_CHOOSES = (
    "The critic compares candidates in pairs, and those with the most wins are kept. A tie goes to "
    "the earlier one, and a comparison that could not change the choice is not made. "
)
_WITH_FINALISTS = "The finished paths differed in their answers, so the critic chose among them."
_WITHOUT_FINALISTS = (
    "No two finished paths had different answers, so the first with one was chosen."
)
_HOW_A_VOTE_CHOOSES = "Equivalent answers count together, and a tie goes to the one given first. "
_WITH_WEIGHTS = "A support set weighs more where its examples are more like the question."
_LATEX = re.compile(r"\\|\^|_[{\d]")
_DELIMITED = re.compile(r"(?<!\\)(?:\$|\\[(\[])")
_LAID_OUT = {"levels", "votes", "voters", "sets", "examples", "lambda", "shortfall"}


@dataclass(frozen=True)
class Cell:
    label: str
    text: str
    kind: str = "plain"  # Or "example", "before", "after", "dropped", "kept" or "chosen".
    parent: int | None = None  # In a tree, its position in the row above.
    more_label: str = ""
    more: str = ""  # The page folds it.


@dataclass(frozen=True)
class Section:
    title: str
    rows: Sequence[Sequence[Cell]]
    # The page sets solutions side by side, gives a search its whole width, and folds details.
    role: Literal["solution", "search", "detail"] = "solution"
    note: str = ""


def summary_of(attempt: Attempt, metric: str) -> str:
    spend, outcome = Spend.of(attempt.charged), attempt.verdict["outcome"]
    facts = ["right" if attempt.right[metric] else "wrong" if outcome == "answered" else outcome]
    if attempt.is_disputed(metric):
        facts.append(f"{'the judge' if metric == 'symbolic_acc' else 'the rule'} disagrees")
    facts.append(f"{spend.calls:.0f} call{'s' * (spend.calls != 1)}")
    return ", ".join([*facts, wording.dollars(spend)] if spend.cost_usd else facts)


def sections_of(attempt: Attempt, arm: Arm) -> Iterator[Section]:
    solution = attempt.trace["solution"]
    details, steps = solution.get("details", {}), solution["steps"]
    if arm.strategy not in our_strategy_names():  # A plugin may use our names in its own way.
        names = ("votes", "voters") if _is_our_vote(details.get("votes")) else ()
        own = {name: value for name, value in details.items() if name not in names}
        details = {n: details[n] for n in names if n in details} | ({"details": own} if own else {})
    if rows := [list(map(_note, row)) for row in solution.get("notes", ())]:
        yield Section("Working", rows, "search")
    if levels := details.get("levels"):
        rows = list(_tree(levels, arm.identity["max_steps"], [step["text"] for step in steps]))
        ending = _WITHOUT_FINALISTS if "parent" in levels[-1]["candidates"][0] else _WITH_FINALISTS
        yield Section("Tree", rows, "search", _HOW_A_TREE_CHOOSES + ending)
    if details.get("votes"):
        yield _votes(details)
    if steps:
        rows = [[cell] for number, step in enumerate(steps, 1) for cell in _step(number, step)]
        yield Section("Chosen path" if levels else "Steps", rows)
    if stalled := solution["stalled"]:
        title = f"Final answer, asked for because {_STALLED.get(stalled, stalled)}"
        yield Section(title, [[_ending(solution["text"], steps)]])
    elif not (steps and solution["text"].endswith(steps[-1]["text"])):
        yield Section("Solution", [[Cell("", solution["text"])]])
    for number, each in enumerate(details.get("sets", ()), 1):
        yield _support_set(number, each)
    if (voters := details.get("voters")) and "sets" not in details:
        yield Section("Every sample", list(_samples(voters, details["votes"])), "detail")
    if examples := details.get("examples"):
        yield Section("Examples", [[_whole_example(each)] for each in examples], "detail")
    if leaked := solution["excluded_bank_problems"]:
        yield Section("Left out by the leak guard", [[Cell("", text)] for text in leaked], "detail")
    if others := {name: value for name, value in details.items() if name not in _LAID_OUT}:
        yield Section("Details", [[Cell("", json.dumps(others, indent=2))]], "detail")


def _ending(text: str, steps: Sequence[Record]) -> Cell:
    """What follows the steps, since those have been shown."""
    ends = [at + len(s["text"]) for s in steps if s["text"] and (at := text.rfind(s["text"])) >= 0]
    return Cell("", text[max(ends, default=0) :].strip() or text)


def _note(note: Record) -> Cell:
    kind = {None: "plain", True: "kept", False: "dropped"}[note["kept"]]
    return Cell(note["label"], note["text"], kind, note["parent"])


def _is_our_vote(votes: object) -> bool:
    names = {"answer", "voters", "weight"}
    return isinstance(votes, list) and all(isinstance(v, dict) and {*v} == names for v in votes)


def _step(number: int, step: Record) -> list[Cell]:
    label = f"Step {number}" + ", cut off" * step["cut_off"]
    if step["example"] is None:
        return [Cell(label, step["text"])]
    example = _key_step(step["example"])
    if copied := step.get("copied"):
        redone = Cell("Redone, but dropped for copying the example", copied, "dropped")
        return [Cell(label, step["text"]), example, redone]
    if step["first_try"] is None:
        return [example, Cell(label, step["text"])]
    is_same = one_line(step["first_try"]) == one_line(step["text"])
    final = Cell(label + ", unchanged" * is_same, step["text"], "after")
    return [Cell("First try", step["first_try"], "before"), example, final]


def _key_step(example: Record) -> Cell:
    *earlier, key_step = example["steps"]
    label = f"Example's key step, similarity {example['similarity']:.2f}"
    more_label = "Its problem" + " and earlier steps" * bool(earlier)
    more = "\n\n".join([example["problem"], *earlier])
    return Cell(label, key_step, "example", None, more_label, more)


def _whole_example(example: Record) -> Cell:
    label, solution = f"Example, similarity {example['similarity']:.2f}", example["steps"]
    return Cell(label, example["problem"], "example", None, "Its solution", "\n\n".join(solution))


def _tree(levels: Sequence[Record], max_steps: int, chosen: Sequence[str]) -> Iterator[list[Cell]]:
    """A trace names a parent by its place among the open paths, so those are followed again."""
    parents: list[tuple[int | None, list[str]]] = [(None, [])]
    chosen = list(map(one_line, chosen))
    for number, level in enumerate(levels, 1):
        winners = [comparison["winner"] for comparison in level["comparisons"]]
        row, still_open = [], list[tuple[int | None, list[str]]]()
        for position, candidate in enumerate(level["candidates"]):
            is_kept = is_chosen = position in level["kept"]
            label, above, fate = f"Finalist {position + 1}", None, "the winner"
            if "parent" in candidate:
                above, path = parents[min(candidate["parent"], len(parents) - 1)]
                longer = [*path, one_line(candidate["text"])]
                if is_kept and not _is_over(candidate, path, max_steps):
                    still_open.append((position, longer))
                is_chosen &= longer == chosen[: len(longer)]
                fate = fate if longer == chosen else "on the winning path"
                label = f"{number}.{position + 1}"
                label += "" if above is None else f" from {number - 1}.{above + 1}"
            kind = "chosen" if is_chosen else "kept" if is_kept else "dropped"
            facts = [label, fate if is_chosen else kind]
            if met := sum(position in (each["a"], each["b"]) for each in level["comparisons"]):
                facts.append(f"won {winners.count(position)} of {met}")
            if example := candidate.get("example"):
                facts.append(f"example {example['similarity']:.2f}")
            text = candidate.get("text", candidate.get("solution"))
            row.append(Cell(", ".join(facts), text, kind, above))
        parents = still_open or parents
        yield row


def _is_over(candidate: Record, path: Sequence[str], max_steps: int) -> bool:
    """Traces before format 3 do not say, so for them this keeps the rule of their day."""
    text = one_line(candidate["text"])
    had_ended = candidate["cut_off"] or final_answer(text) or text in ("", *path)
    return bool(candidate.get("is_over", had_ended or len(path) + 1 == max_steps))


def _votes(details: Record) -> Section:
    def strength(vote: Record) -> float:
        return float(vote.get("weight", len(vote["voters"])))

    votes = sorted(details["votes"], key=strength, reverse=True)
    is_tied = len(votes) > 1 and strength(votes[0]) == strength(votes[1])

    def cell(vote: Record) -> Cell:
        count, has_won = len(vote["voters"]), vote is votes[0]
        facts = [f"{count} vote{'s' * (count > 1)}"]
        facts += [f"{vote['weight']:.0%} of the weight"] if "sets" in details else []
        facts += ["the winner" + " of a tie" * is_tied] * has_won
        return Cell(", ".join(facts), as_maths(vote["answer"]), "chosen" if has_won else "plain")

    mix = details.get("lambda")
    title = "Votes" if mix is None else f"Votes, with a share of {mix:.2f} human examples"
    note = _HOW_A_VOTE_CHOOSES + _WITH_WEIGHTS * ("sets" in details)
    return Section(title, [[cell(vote)] for vote in votes], note=note.strip())


def _samples(texts: Sequence[str], votes: Sequence[Record]) -> Iterator[list[Cell]]:
    answers = {voter: as_maths(vote["answer"]) for vote in votes for voter in vote["voters"]}
    for number, text in enumerate(texts):
        answer = answers.get(number, "No answer, so no vote")
        yield [Cell(f"Sample {number + 1}", answer, more_label="Its solution", more=text)]


def _support_set(number: int, support: Record) -> Section:
    examples = [
        Cell(
            f"{each['pool'].title()} example, similarity {each['similarity']:.2f}",
            "\n\n".join(filter(None, [each["input"], each["reasoning"], each["answer"]])),
            "example",
        )
        for each in support["examples"]
    ]
    rows = [[Cell("Reply", support["text"])], *([cell] for cell in examples)]
    return Section(f"Support set {number}, weight {support['weight']:.2f}", rows, "detail")


def as_maths(answer: str) -> str:
    """An answer comes out of its box without delimiters, and some tasks' options have none."""
    is_bare = _LATEX.search(answer) and not _DELIMITED.search(answer)
    return rf"\({answer}\)" if is_bare else answer
