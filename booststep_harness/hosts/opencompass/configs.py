"""Reads what we need from OpenCompass's configs: our settings, and where its files go."""

import inspect
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opencompass.tasks.base import BaseTask
from opencompass.utils import dataset_abbr_from_cfg, model_abbr_from_cfg

from booststep_harness.hosts.opencompass.backend import OPENCOMPASS_MODELS
from booststep_harness.runs import Host
from booststep_harness.runs.host import variable_for_parent
from booststep_harness.settings import Settings, load_settings
from booststep_harness.storage.files import replacing

Config = Mapping[str, Any]

_PACKAGE = "booststep_harness.hosts.opencompass"
_OPENCOMPASS_KEYS = {
    *("type", "abbr", "summarizer_abbr", "run_cfg", "pred_postprocessor", "batch_size"),
    *("max_out_len", "min_out_len", "max_seq_len", "max_workers", "meta_template"),
}


def dotted_name(kind: object) -> str:
    """A config's `type` is a class until the config is saved, and that class's name afterwards."""
    return f"{kind.__module__}.{kind.__name__}" if isinstance(kind, type) else str(kind)


def is_our(class_name: str, config: object) -> bool:
    name = dotted_name(config.get("type") if isinstance(config, Mapping) else None)
    return name.startswith(_PACKAGE) and name.endswith(f".{class_name}")


def nested(config: object) -> Iterator[Config]:
    if isinstance(config, Mapping):
        yield config
        for value in config.values():
            yield from nested(value)


def settings_in(config: Config) -> Settings:
    options = {name: value for name, value in config.items() if name not in _OPENCOMPASS_KEYS}
    if isinstance(wrapped := options.get("backend"), Mapping):
        kind = dotted_name(wrapped["type"])
        options |= {"backend": "opencompass", "backend_args": {**wrapped, "type": kind}}
        options.setdefault("model", wrapped.get("path", kind))
    return load_settings(options)


def run_dir_of(settings: Settings, work_dir: str, abbr: str) -> Path:
    """Inside the experiment's folder, so that every shard finds it and so does --reuse."""
    # One setting may serve several models, whose runs cannot share a folder.
    return Path(settings.run_dir or Path(work_dir, "booststep"), abbr).expanduser().absolute()


def judge_note(work_dir: str, model_abbr: str, dataset_abbr: str) -> Path:
    return Path(work_dir, "results", model_abbr, f"{dataset_abbr}_judge.txt")


@dataclass(frozen=True)
class Place:
    """The task that is building a model. OpenCompass tells a model nothing about it."""

    work_dir: str
    model: Config
    datasets: list[Config]

    @classmethod
    def of_caller(cls) -> "Place | None":
        frame = inspect.currentframe()
        while frame:
            names = frame.f_locals
            if isinstance(names.get("self"), BaseTask) and "dataset_cfgs" in names:
                return cls(names["self"].work_dir, names["model_cfg"], list(names["dataset_cfgs"]))
            frame = frame.f_back
        return None

    @property
    def has_gpqa(self) -> bool:
        return any("gpqa" in dataset_abbr_from_cfg(each).lower() for each in self.datasets)

    @property
    def abbr(self) -> str:
        return str(model_abbr_from_cfg(self.model))

    def note_judge(self, name: str) -> None:
        """With --reuse, the judge that is set need not be the one whose verdicts are kept."""
        for abbr in map(dataset_abbr_from_cfg, self.datasets):
            if not Path(self.work_dir, "results", self.abbr, f"{abbr}.json").exists():
                with replacing(judge_note(self.work_dir, self.abbr, abbr)) as file:
                    file.write(name.encode())

    def forget_old_verdicts(self) -> None:
        """OpenCompass keeps results by file name, even for predictions that are made again."""
        for dataset in self.datasets:
            abbr = dataset_abbr_from_cfg(dataset)
            if Path(self.work_dir, "predictions", self.abbr, f"{abbr}.json").exists():
                continue
            is_shard = str(dataset["reader_cfg"].get("test_range", "")).endswith("]")
            names = "|".join(
                map(re.escape, {abbr, re.sub(r"_\d+$", "", abbr) if is_shard else abbr})
            )
            stale = re.compile(rf"(?:tmp_)?(?:{names})(?:_llm_judge)?(?:_replica\d+)?\.jsonl?")
            for file in Path(self.work_dir, "results", self.abbr).glob("*"):
                if stale.fullmatch(file.name):
                    file.unlink(missing_ok=True)


def placed(settings: Settings, place: Place | None) -> tuple[Settings, Host]:
    if place is None:
        return settings, Host(OPENCOMPASS_MODELS)
    host = Host(
        OPENCOMPASS_MODELS,
        shard="any",
        option_for_folder=variable_for_parent,
        resume_flag=f"--reuse {Path(place.work_dir).name}",
        name="OpenCompass",
    )
    run_dir = run_dir_of(settings, place.work_dir, place.abbr)
    return settings.model_copy(update={"run_dir": str(run_dir)}), host
