"""One model on one dataset, around VLMEvalKit's own inference and grading.

VLMEvalKit scores a failed call or verdict as a wrong answer, logs an exception and exits with 0,
and reuses predictions and verdicts by their file names. So we solve first, clear what is stale,
and end the process ourselves where there is no true score.
"""

import json
import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vlmeval.dataset.utils import build_judge
from vlmeval.smp import dump, get_pred_file_path, load

from booststep_harness.console import say
from booststep_harness.errors import BoostStepError
from booststep_harness.hosts.vlmeval.backend import VLMEVAL_MODELS
from booststep_harness.hosts.vlmeval.model import BoostStep
from booststep_harness.runs import Host
from booststep_harness.runs.folder import new_run_dir
from booststep_harness.storage.files import replacing

_JUDGE_GAVE_UP = "retries failed"
_RESUME = "--reuse"
_HOST = Host(
    VLMEVAL_MODELS,
    option_for_folder=lambda folder: f"BOOSTSTEP_RUN_DIR={shlex.quote(str(folder.parent))}",
    resume_flag=_RESUME,
)


@dataclass(frozen=True)
class Job:
    work_dir: Path | str
    model_name: str
    dataset: Any
    arguments: Any  # Its parsed command line. This and the next are None outside its runner.
    judge: dict[str, Any] | None

    def prepare(self, build: Callable[[], Any], limit: int | None) -> BoostStep:
        with self._ending_on_failure():
            model = build()
            if not isinstance(model, BoostStep):
                raise BoostStepError(
                    f"--base-url puts a plain model in place of {self.model_name}. "
                    "Remove it, and set BOOSTSTEP_BASE_URL."
                )
            if os.environ.get("WORLD_SIZE", "1") != "1":
                raise BoostStepError("VLMEvalKit runs API models in one process. Drop torchrun.")
            self._check_judge()
            self.dataset.data = self.dataset.data.iloc[: limit or None]
            predictions, summary = model.answer_dataset(self.dataset, self._run_dir(model), _HOST)
        self._forget_what_is_stale(predictions)
        self._watch_grading(summary)
        return model

    @property
    def _stem(self) -> str:
        return f"{self.model_name}_{self.dataset.dataset_name}"

    @contextmanager
    def _ending_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.arguments is None:
                raise
            say(str(error) if isinstance(error, BoostStepError) else repr(error))
            say(f"INCOMPLETE: {self.model_name} has no score for {self.dataset.dataset_name}.")
            raise SystemExit(1) from None

    def _check_judge(self) -> None:
        if self.judge is None or getattr(self.arguments, "mode", "all") == "infer":
            return
        remedy = "Set OPENAI_API_KEY, and --judge-base-url if OpenAI does not serve it."
        try:
            works = build_judge(max_tokens=128, **self.judge).working()
        except AssertionError:  # That is how it refuses a missing key.
            works = False
        if not works:
            raise BoostStepError(f"The judge ({self.judge.get('model')}) does not work. {remedy}")

    def _run_dir(self, model: BoostStep) -> Path:
        """A new folder for each run, and with --reuse the last one."""
        settings = model.settings
        if settings.run_dir:
            return Path(settings.run_dir, self.model_name)
        # Upstream gives each run a new work_dir, under one for the model.
        models_folder = Path(self.work_dir).absolute()
        if models_folder.name != self.model_name:
            models_folder = models_folder.parent
        note = models_folder / "booststep_runs" / f"{self.dataset.dataset_name}.latest"
        if not (getattr(self.arguments, "reuse", False) and note.exists()):
            with replacing(note) as file:
                file.write(Path(new_run_dir(settings.strategy, settings.model)).name.encode())
        return note.with_name(note.read_text(encoding="utf-8"))

    def _own_files(self) -> list[Path]:
        """The predictions and all that is made from them, but not those of a longer name."""
        judge = (self.judge or {}).get("model", "")
        endings = (".", "_PREV.", "_checkpoint.", "_booststep.", f"_{judge}.", f"_{judge}_")
        starts = tuple(self._stem + ending for ending in endings)
        return [file for file in Path(self.work_dir).iterdir() if file.name.startswith(starts)]

    def _forget_what_is_stale(self, predictions: dict[str, str]) -> None:
        """Verdicts that were paid for stay, if the answers that they are about have not changed."""
        record = Path(self.work_dir, f"{self._stem}_booststep.json")
        before = json.loads(record.read_bytes()) if record.exists() else {}
        sheet = Path(get_pred_file_path(self.work_dir, self.model_name, self.dataset.dataset_name))
        if before.get("predictions") != predictions or not sheet.exists():
            others = (f"{self._stem}_{judge}" for judge in before.get("judges", ()))
            for file in [
                *self._own_files(),
                *(f for name in others for f in sheet.parent.glob(f"{name}[._]*")),
            ]:
                file.unlink(missing_ok=True)
            before = {}
        Path(self.work_dir, f"01_{self.dataset.dataset_name}.pkl").unlink(missing_ok=True)
        judges = sorted({*before.get("judges", ()), (self.judge or {}).get("model", "")})
        with replacing(record) as written:
            written.write(json.dumps({"predictions": predictions, "judges": judges}).encode())

    def _watch_grading(self, summary: dict[str, Any]) -> None:
        stock_evaluate = self.dataset.evaluate

        def evaluate(*args: Any, **kwargs: Any) -> Any:
            with self._ending_on_failure():
                score = stock_evaluate(*args, **kwargs)
                if failed := self._drop_failed_verdicts():
                    raise BoostStepError(
                        f"The judge gave no verdict on {failed} answers, which VLMEvalKit would "
                        f"count as wrong. To ask again, run the same command with {_RESUME}"
                    )
            return score

        self.dataset.evaluate = evaluate
        (task,) = summary["tasks"].values()
        cost = summary["usage"]["solver"]["cost_usd"]
        say(
            f"{task['problems']:,} problems, {task['unanswered']:,} unanswered, "
            f"{task['truncated']:,} truncated. {summary['usage']['solver']['calls']:,} calls to "
            f"{summary['settings']['model']}, {'$unknown' if cost is None else f'${cost:,.4f}'}."
        )

    def _drop_failed_verdicts(self) -> int:
        """Removes them with the score that counted them, and keeps the other verdicts."""
        prefix = f"{self._stem}_{(self.judge or {}).get('model', '')}"
        judged = [file for file in self._own_files() if file.name.startswith(prefix)]
        stages = {file: load(str(file)) for file in judged if file.suffix == ".pkl"}
        failed = {
            index
            for verdicts in stages.values()
            for index, verdict in verdicts.items()
            if any(_JUDGE_GAVE_UP in str(text) for key, text in verdict.items() if "log" in key)
        }
        for file in judged if failed else ():
            if file in stages:
                dump({i: v for i, v in stages[file].items() if i not in failed}, str(file))
            else:
                file.unlink()
        return len(failed)
