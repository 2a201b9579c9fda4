"""The transformers backend, with the real SmolLM2-135M."""

import asyncio
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from booststep_harness.errors import BoostStepError
from booststep_harness.models.chat import Request
from booststep_harness.models.transformers_backend import TransformersBackend
from booststep_harness.settings import load_settings

from shared_data import read_jsonl

pytestmark = pytest.mark.host

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPTIONS = {"backend": "transformers", "model": MODEL, "dtype": "float32"}


@pytest.fixture
def backend():
    return TransformersBackend(load_settings(OPTIONS), batch_size=8)


def request(text, max_tokens, stop=(), temperature=0):
    return Request(MODEL, [{"role": "user", "content": text}], temperature, max_tokens, stop)


def complete(backend, *requests):
    async def together():
        return await asyncio.gather(*map(backend.complete, requests))

    return asyncio.run(together())


def watch_batches(backend, out_of_memory_above=8):
    sizes, advance = [], backend._model.advance

    def watched(batch, on_finish):
        if len(batch) > out_of_memory_above:
            raise torch.OutOfMemoryError
        sizes.append(len(batch))
        advance(batch, on_finish)

    backend._model.advance = watched
    return sizes


def test_lm_eval_runs_booststep_and_a_resumed_run_gives_the_same_solutions(evaluate):
    options = {**OPTIONS, "bank": "starter", "threshold": 0.2, "max_steps": 2, "max_tokens": 64}
    first, second = (
        evaluate({**options, "run_dir": "run"}, limit=4, device="cuda:0", batch_size=1)
        for _ in range(2)
    )
    ours = first["config"]["booststep"]
    task, usage = ours["tasks"]["booststep_demo"], ours["usage"]["solver"]
    assert task["steps_with_example"] > 0
    assert usage["calls"] == sum(
        task[part] for part in ("steps", "steps_with_example", "final_answer_requests")
    )
    for trace in read_jsonl(Path("run/traces.jsonl")):
        assert trace["solution"]["steps"][0]["text"]
        assert not any("\nStep " in step["text"] for step in trace["solution"]["steps"])
    assert second["config"]["booststep"]["usage"]["solver"]["reused_calls"] == usage["calls"]
    assert (second["samples"], second["results"]) == (first["samples"], first["results"])


def test_a_batch_writes_what_each_request_gets_from_transformers_alone(backend):
    requests = [
        request("What is the capital of France?", 3),
        request("Count from one to twenty, in words, separated by commas.", 40),
        request("What is 2 + 2?", 30),
        request("Name a colour.", 2),
    ]
    sizes = watch_batches(backend)
    replies = complete(backend, *requests)
    assert sizes[0] == 4 and sizes[-1] < 4

    tokenizer, model = backend._model._tokenizer, backend._model._model
    for asked, reply in zip(requests, replies, strict=True):
        prompt = tokenizer.apply_chat_template(
            asked.messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        length = prompt["input_ids"].shape[1]
        alone = model.generate(**prompt, max_new_tokens=asked.max_tokens)[0, length:]
        assert reply.text == tokenizer.decode(alone, skip_special_tokens=True).strip()
        assert (reply.tokens.input, reply.tokens.output) == (length, len(alone))
        assert reply.finish == ("stop" if alone[-1] == tokenizer.eos_token_id else "length")


def test_writing_ends_at_a_stop_string(backend):
    text = "What is the capital of France?"
    whole, stopped = complete(backend, request(text, 30), request(text, 30, stop=(" France",)))
    assert (stopped.text, stopped.finish) == (whole.text.partition(" France")[0], "stop")
    assert stopped.tokens.output < whole.tokens.output


def test_a_temperature_gives_different_samples(backend):
    replies = complete(backend, *[request("Tell a story.", 8, temperature=1.5)] * 4)
    assert len({reply.text for reply in replies}) > 1


def test_a_template_with_no_system_role_gets_the_instructions_in_the_first_turn(backend):
    tokenizer = backend._model._tokenizer
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('No') }}{% endif %}"
    tokenizer.chat_template = refusal + tokenizer.chat_template
    merged = request("Be brief.\n\nName a colour.", 4)
    apart = [{"role": "system", "content": "Be brief."}, *request("Name a colour.", 4).messages]
    first, second = complete(backend, merged, replace(merged, messages=apart))
    assert second == replace(first, refused_parameters=("system",))


def test_a_prompt_beyond_the_context_is_marked(backend):
    (reply,) = complete(backend, request("word " * 9000, 8))
    assert reply.finish == "overflow"


def test_running_out_of_memory_halves_the_batch(backend):
    sizes = watch_batches(backend, out_of_memory_above=2)
    replies = complete(backend, *[request("Name a colour.", 2)] * 8)
    assert sizes == [2] * 4 and all(reply.text for reply in replies)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "./no/such/folder"}, "Cannot load model="), ({"device": "gpu"}, "device=cpu")],
)
def test_a_model_or_device_that_is_not_there_is_named(options, message):
    with pytest.raises(BoostStepError, match=message):
        TransformersBackend(load_settings({**OPTIONS, **options}), batch_size=1)
