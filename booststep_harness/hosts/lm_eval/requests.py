"""Turns lm-eval's requests into questions and options, and results into its responses."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from booststep_harness.datasets import BENCHMARKS, OWN_FILE, Question
from booststep_harness.errors import BoostStepError
from booststep_harness.hosts.lm_eval import stock_tasks
from booststep_harness.hosts.lm_eval.tasks import DOC_FIELDS, GradedText, prompt, question_in
from booststep_harness.runs import Result
from booststep_harness.settings import Settings

NEEDS_LIKELIHOODS = "it asks for log-likelihoods, and a strategy writes solutions"
_OPTION_FOR_GEN_KWARG = {"temperature": "temperature", "max_gen_toks": "max_tokens"}


def check_task(name: str, output_type: str, fields: Collection[str]) -> None:
    if output_type != "generate_until":
        raise refusal(name, NEEDS_LIKELIHOODS)
    if not (DOC_FIELDS.issubset(fields) or stock_tasks.stock_task(name)):
        raise refusal(name, "we do not know the form of answer that its grader reads")


def refusal(task: str, reason: str) -> BoostStepError:
    known = [*stock_tasks.EXAMPLES, *BENCHMARKS]
    same_family = [name for name in known if name.split("_")[0] == task.split("_")[0]]
    instead = get_close_matches(task, same_family, n=2, cutoff=0) or ["math500", "gsm8k_cot"]
    return BoostStepError(
        f"--model booststep cannot run {task}: {reason}.\nUse a task such as "
        f"{' or '.join(instead)}, or put the questions in a file for the {OWN_FILE} task."
    )


def stock_instruction(name: str, task: Any, system_instruction: str) -> str:
    """In the prompt itself, nothing marks where these end and the few-shot examples begin."""
    stock = stock_tasks.stock_task(name)
    description = task.config.description if stock and stock.keeps_description else ""
    return f"{system_instruction}\n\n{description}".strip()


def question_for(request: Any, stock_instructions: Mapping[str, str]) -> Question:
    context, doc, name = request.args[0], request.doc, request.task_name
    check_task(name, request.request_type, doc)
    if DOC_FIELDS.issubset(doc) and context.endswith(prompt(doc)):
        return question_in(doc, name, instruction=context.removesuffix(prompt(doc)).strip())
    if (stock := stock_tasks.stock_task(name)) is None:
        raise refusal(name, "its prompt has been changed. To reword ours, use prompts=FILE")
    try:
        problem = stock.problem(doc)
    except KeyError as missing:
        raise refusal(name, f"its rows have no {missing}, unlike the stock task's") from None
    problem = replace(problem, instruction=stock_instructions.get(name, ""))
    return Question(name, str(request.doc_id), problem, gold=None)


def response_to(request: Any, result: Result) -> str:
    if result.question.gold is None and (stock := stock_tasks.stock_task(request.task_name)):
        return stock.hand_over(result.question.problem, result.grade)
    text = GradedText(result.solution.text)
    text.doc, text.grade = request.doc, result.grade
    return text


def options_in(request: Any) -> dict[str, Any]:
    """What --gen_kwargs changed. Our task configs hold the defaults of our options."""
    stock = stock_tasks.stock_task(request.task_name)
    # A stock task's stops and token limit are for one short reply, and would cut a solution short.
    not_the_users = {"max_gen_toks": stock.max_gen_toks} if stock else {}
    options = {}
    for name, value in request.args[1].items():
        if option := _OPTION_FOR_GEN_KWARG.get(name):
            if value not in (Settings.model_fields[option].default, not_the_users.get(name)):
                options[option] = value
        elif value and name != "do_sample" and not (stock and name == "until"):
            raise BoostStepError(
                f"--model booststep cannot apply {name} from --gen_kwargs. Remove it: only "
                "temperature and max_gen_toks apply."
            )
    return options
