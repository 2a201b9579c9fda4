"""`--model booststep`."""

from collections.abc import Mapping
from typing import Any, NoReturn

from lm_eval.api.model import LM
from lm_eval.utils import simple_parse_args_string

from booststep_harness.console import say
from booststep_harness.datasets import Question
from booststep_harness.errors import BoostStepError
from booststep_harness.hosts.lm_eval.backend import LM_EVAL_MODELS
from booststep_harness.hosts.lm_eval.processes import Processes
from booststep_harness.hosts.lm_eval.requests import (
    NEEDS_LIKELIHOODS,
    check_task,
    options_in,
    question_for,
    refusal,
    response_to,
    stock_instruction,
)
from booststep_harness.hosts.lm_eval.scoring import Scorer
from booststep_harness.runs import Host, check_before_running
from booststep_harness.settings import Settings, load_settings

_DEVICE_WHEN_NONE_IS_GIVEN = "cuda:0"


class BoostStepLM(LM):  # type: ignore[misc]
    MULTIMODAL = True

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self._options = options
        self._summary: dict[str, Any] = {}
        self._stock_instructions: dict[str, str] = {}
        self._tasks: Mapping[str, Any] = {}
        self.host = Host(LM_EVAL_MODELS)
        self.settings = load_settings(options)
        check_before_running(self.settings, self.host)
        self._processes = processes = Processes.join()
        self._rank, self._world_size, self._device = processes.rank, processes.count, "cpu"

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
        if load_settings(arg_dict).backend != "openai":
            if flags.get("device") not in (None, _DEVICE_WHEN_NONE_IS_GIVEN):
                options["device"] = flags["device"]
            if (size := str(flags.get("batch_size"))).isdigit() and int(size) > 1:
                options["concurrency"] = size
        return cls(**{**options, **arg_dict})

    def preview_tasks(self, tasks: Mapping[str, Any], system_instruction: str) -> None:
        """Called before any request. lm-eval shows a model only one kind of request at a time."""
        self._tasks = tasks
        for name, task in tasks.items():
            check_task(name, task.OUTPUT_TYPE, getattr(task, "features", None) or ())
            self._stock_instructions[name] = stock_instruction(name, task, system_instruction)

    def questions_in(self, requests: list[Any]) -> list[Question]:
        return [question_for(request, self._stock_instructions) for request in requests]

    def generate_until(self, requests: list[Any]) -> list[str]:
        questions = self.questions_in(requests)
        settings = self._settings_for(requests)
        if stock := sorted({question.task for question in questions if question.gold is None}):
            say(
                "Stock tasks are scored by their own graders. The strategy writes the prompts, so "
                "their few-shot examples are not shown, whatever lm-eval's n-shot column says."
            )
        scorer = Scorer(self._tasks, questions, requests)
        distinct = list(dict.fromkeys(questions))
        solved, self._summary = self._processes.evaluate(settings, distinct, self.host, scorer)
        results = {result.question: result for result in solved}
        for name in stock:
            self._summary["tasks"][name]["stock_examples_shown"] = 0
        return [response_to(r, results[q]) for r, q in zip(requests, questions, strict=True)]

    def loglikelihood(self, requests: list[Any]) -> NoReturn:
        raise refusal(requests[0].task_name, NEEDS_LIKELIHOODS)

    loglikelihood_rolling = loglikelihood

    def all_gather(self, tensor: Any) -> Any:
        return tensor.new_tensor(self._processes.gather(tensor.tolist()))

    def gather_object(self, obj: Any, dst: int = 0) -> list[Any]:
        return self._processes.gather(obj)

    def barrier(self) -> None:
        self._processes.gather(None)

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
        asked = [options_in(request) for request in requests]
        if any(options != asked[0] for options in asked):
            raise BoostStepError("These tasks differ in generation_kwargs. Run each on its own.")
        for name, value in asked[0].items():
            if self._options.get(name, value) != value:
                raise BoostStepError(
                    f"--model_args sets {name}={self._options[name]}, but --gen_kwargs asks for "
                    f"{value}. Remove one of them."
                )
        return load_settings({**self._options, **asked[0]})
