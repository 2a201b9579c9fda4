"""`--model booststep`."""

import os
from collections.abc import Mapping
from typing import Any, NoReturn

from lm_eval.api.model import LM
from lm_eval.utils import simple_parse_args_string

from booststep_harness.console import say
from booststep_harness.datasets import BENCHMARKS, Question
from booststep_harness.errors import BoostStepError
from booststep_harness.hosts.lm_eval.tasks import GradedText, prompt
from booststep_harness.problem import Problem
from booststep_harness.runs import Run, check_before_running, resume_option
from booststep_harness.settings import Settings, load_settings

_DEVICE_WHEN_NONE_IS_GIVEN = "cuda:0"
_OPTION_FOR_GEN_KWARG = {"temperature": "temperature", "max_gen_toks": "max_tokens"}


class BoostStepLM(LM):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__()
        if "LOCAL_RANK" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1":
            raise BoostStepError(
                "Under accelerate or torchrun, every process would pay for every problem. "
                "Start lm_eval directly: one process already runs all problems concurrently."
            )
        self._options = options
        self._summary: dict[str, Any] = {}
        check_before_running(load_settings(options))

    @classmethod
    def create_from_arg_string(
        cls, arg_string: str, additional_config: dict[str, Any] | None = None
    ) -> "BoostStepLM":
        return cls.create_from_arg_obj(simple_parse_args_string(arg_string), additional_config)

    @classmethod
    def create_from_arg_obj(
        cls, arg_dict: dict[str, Any], additional_config: dict[str, Any] | None = None
    ) -> "BoostStepLM":
        """lm-eval adds --device and --batch_size, with their defaults, to every model's options."""
        flags, options = additional_config or {}, {}
        if load_settings(arg_dict).backend == "transformers":
            if flags.get("device") not in (None, _DEVICE_WHEN_NONE_IS_GIVEN):
                options["device"] = flags["device"]
            if (size := str(flags.get("batch_size"))).isdigit() and int(size) > 1:
                options["concurrency"] = size
        return cls(**{**options, **arg_dict})

    def generate_until(self, requests: list[Any]) -> list[str]:
        questions = [_question(request) for request in requests]
        distinct = list(dict.fromkeys(questions))
        with Run(self._settings_for(requests)) as run:
            results = run.evaluate(distinct)
            self._summary = run.summary()
        texts = {}
        for result in results:
            texts[result.question] = text = GradedText(result.solution.text)
            text.grade = result.grade
        return [texts[question] for question in questions]

    def loglikelihood(self, requests: list[Any]) -> NoReturn:
        # lm-eval shows a model one kind of request at a time, so our tasks may have run already.
        if self._summary:
            say(f"To use the answers so far again, add {resume_option(self._summary['run_dir'])}")
        raise _not_our_task(requests[0].task_name)

    loglikelihood_rolling = loglikelihood

    def get_model_info(self) -> dict[str, Any]:
        return {"booststep": self._summary}

    def set_cache_hook(self, cache_hook: Any) -> None:
        """Hides the --use_cache file from this run, behind a temporary table of the same name.

        Its keys hold only the prompt, and no fingerprint of ours could tell a new checkpoint
        served under an old name. So nothing is read from it, and nothing is left for other models.
        """
        cache = cache_hook.dbdict
        if cache is not None:
            table = f'"{cache.tablename}" (key TEXT PRIMARY KEY, value BLOB)'
            cache.conn.execute(f"CREATE TEMP TABLE {table}")
            say("--use_cache cannot tell models apart, so it is not used. run_dir reuses replies.")

    def apply_chat_template(
        self, chat_history: list[dict[str, str]], add_generation_prompt: bool = True
    ) -> str:
        """The backend applies the real template, to each call that the strategy makes."""
        return "\n\n".join(message["content"] for message in chat_history)

    @property
    def tokenizer_name(self) -> str:
        return "booststep"

    def _settings_for(self, requests: list[Any]) -> Settings:
        asked = [_options_from(request.args[1]) for request in requests]
        if any(options != asked[0] for options in asked):
            raise BoostStepError("These tasks differ in generation_kwargs. Run each on its own.")
        for name, value in asked[0].items():
            if self._options.get(name, value) != value:
                raise BoostStepError(
                    f"--model_args sets {name}={self._options[name]}, but --gen_kwargs asks for "
                    f"{value}. Remove one of them."
                )
        return load_settings({**self._options, **asked[0]})


def _question(request: Any) -> Question:
    context, doc = request.args[0], request.doc
    if not ({"id", "problem", "answer"} <= doc.keys() and context.endswith(prompt(doc))):
        raise _not_our_task(request.task_name)
    problem = Problem(doc["problem"], instruction=context.removesuffix(prompt(doc)).strip())
    return Question(request.task_name, doc["id"], problem, doc["answer"])


def _options_from(gen_kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """What --gen_kwargs changed. Our task configs hold the defaults of our options."""
    options = {}
    for name, value in gen_kwargs.items():
        if option := _OPTION_FOR_GEN_KWARG.get(name):
            if value != Settings.model_fields[option].default:
                options[option] = value
        elif value and name != "do_sample":
            raise BoostStepError(
                f"--model booststep cannot apply {name} from --gen_kwargs. Remove it: only "
                "temperature and max_gen_toks apply."
            )
    return options


def _not_our_task(task: str) -> BoostStepError:
    return BoostStepError(
        f"--model booststep cannot run {task}: that task's grader does not read a boxed answer the "
        f"way ours do, so its score would be wrong. Use one of: {', '.join(BENCHMARKS)}."
    )
