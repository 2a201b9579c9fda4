"""The transformers backend, with the real SmolLM2-135M."""

import asyncio
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers

from booststep_harness.backends.local import backend as transformers_backend
from booststep_harness.backends.local import memory
from booststep_harness.backends.local.attention_cache import AttentionCache, Piece
from booststep_harness.backends.local.backend import TransformersBackend
from booststep_harness.backends.local.packed_batches import PackedBatches
from booststep_harness.calls.chat import Sending, Watch
from booststep_harness.errors import BoostStepError
from booststep_harness.hosts.lm_eval.backend import LmEvalModel
from booststep_harness.runs.settings import load_settings

from shared_data import read_jsonl

pytestmark = pytest.mark.host

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPTIONS = {"backend": "transformers", "model": MODEL, "dtype": "float32"}


@pytest.fixture
def backend():
    return TransformersBackend(load_settings(OPTIONS), batch_size=8)


def request(text, max_tokens, stop=(), temperature=0):
    return Sending(MODEL, [{"role": "user", "content": text}], temperature, max_tokens, stop)


def complete(backend, *requests):
    async def together():
        return await asyncio.gather(*map(backend.complete, requests))

    return asyncio.run(together())


def watch_passes(backend, out_of_memory_above=10**9):
    """The tokens that each pass reads."""
    sizes = []

    def watch(_network, _arguments, named):
        if named["input_ids"].numel() > out_of_memory_above:
            raise torch.OutOfMemoryError
        sizes.append(named["input_ids"].numel())

    backend._model.network.register_forward_pre_hook(watch, with_kwargs=True)
    return sizes


def assert_as_alone(requests, replies, name=MODEL):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    for asked, reply in zip(requests, replies, strict=True):
        prompt = tokenizer.apply_chat_template(
            asked.messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        length = prompt["input_ids"].shape[1]
        alone = model.generate(**prompt, max_new_tokens=asked.max_tokens)[0, length:]
        assert reply.text == tokenizer.decode(alone, skip_special_tokens=True).strip()
        assert (reply.tokens.input, reply.tokens.output) == (length, len(alone))
        assert reply.finish == ("stop" if alone[-1] == tokenizer.eos_token_id else "length")


def test_an_unfinished_message_is_continued(backend):
    asked = request("Name the days of the week.", 3)
    start = {"role": "assistant", "content": "Monday, Tuesday, Wednesday,", "is_unfinished": True}
    (reply,) = complete(backend, replace(asked, messages=[*asked.messages, start]))
    assert reply.text.startswith("Thursday")


def test_lm_eval_runs_booststep_and_a_resumed_run_gives_the_same_solutions(evaluate):
    options = {**OPTIONS, "bank": "starter", "threshold": 0.2, "max_steps": 2, "max_tokens": 64}
    first, second = (
        evaluate({**options, "run_dir": "run"}, limit=4, device="cuda:0", batch_size=1)
        for _ in range(2)
    )
    ours = first["config"]["booststep"]
    task, usage = ours["tasks"]["booststep_demo"], ours["usage"]["solver"]
    assert task["steps_with_example"] > 0
    assert task["continued"] == 4
    trials = 2  # Of whether the model thinks, and whether it continues.
    assert usage["calls"] == trials + sum(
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
    assert_as_alone(requests, complete(backend, *requests))


TINY = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 16}
TINY |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.3}


@pytest.mark.parametrize(
    ("family", "own", "is_packed"),
    [
        ("mistral", {"sliding_window": 12}, True),
        ("qwen3", {}, True),
        (
            "gemma3_text",
            {"sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]},
            True,
        ),
        ("gemma2", {}, False),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}, False),
    ],
)
def test_other_architectures_write_what_they_do_alone(family, own, is_packed):
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    ends = {"eos_token_id": tokenizer.eos_token_id, "pad_token_id": tokenizer.pad_token_id}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), **TINY, **ends, **own
    )
    model = transformers.AutoModelForCausalLM.from_config(config)
    model.generation_config.repetition_penalty = 1.3 if is_packed else None
    model.save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    backend = TransformersBackend(load_settings({**OPTIONS, "model": "tiny"}), batch_size=3)
    assert isinstance(backend._batches, PackedBatches) == is_packed
    # More calls than slots, with shared prefixes, and prompts that take several passes.
    requests = [
        request("word " * words + "end", 4 + words % 7) for words in (3, 700, 9, 5, 1100, 702, 3)
    ]
    assert_as_alone(requests, complete(backend, *requests), "tiny")


def test_a_prefix_that_was_read_lately_is_not_read_again(backend):
    sizes = watch_passes(backend)
    first, second = (request("Name a colour. " * 40 + ending, 5) for ending in ("Now.", "Please."))
    replies = complete(backend, first)
    read_for_the_first = sum(sizes)
    replies += complete(backend, second)
    assert sum(sizes) - read_for_the_first < 15 < read_for_the_first
    assert_as_alone([first, second], replies)


def test_a_waiting_call_joins_as_soon_as_another_ends():
    backend = TransformersBackend(load_settings(OPTIONS), batch_size=2)
    sizes = watch_passes(backend)
    complete(backend, request("Tell a long story.", 12), *[request("Tell a long joke.", 3)] * 4)
    assert len(sizes) == 12


@pytest.mark.parametrize("packing", [True, False])
def test_likelihoods_are_those_of_lm_evals_own_model(packing, monkeypatch):
    if not packing:
        monkeypatch.setattr(transformers_backend, "switch_to_packing", lambda network: False)
    asked = request("What is the capital of France?", 1)
    requests = [
        replace(asked, scored=("Answer:", f" {a}")) for a in ("Paris", "Paris, Texas", "Rome")
    ]
    ours = complete(TransformersBackend(load_settings(OPTIONS), batch_size=1), *requests)
    theirs = LmEvalModel(load_settings({**OPTIONS, "backend": "hf"})).generate(requests)
    scores = [reply.log_likelihood for reply in ours]
    assert scores == pytest.approx([reply.log_likelihood for reply in theirs], abs=1e-3)
    assert scores[0] > max(scores[1:])


def test_a_watch_ends_the_writing(backend):
    asked = request("Count from one to twenty, in words, separated by commas.", 40)
    whole, watched = complete(
        backend, asked, replace(asked, watch=Watch("", lambda text: len(text) > 12))
    )
    assert watched.finish == "cancelled" and whole.text.startswith(watched.text)
    assert 12 < len(watched.text) < len(whole.text)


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


@pytest.mark.parametrize("packing", [True, False])
def test_running_out_of_memory_halves_the_batch(packing, monkeypatch):
    if not packing:
        monkeypatch.setattr(transformers_backend, "switch_to_packing", lambda network: False)
    backend = TransformersBackend(load_settings(OPTIONS), batch_size=8)
    watch_passes(backend, out_of_memory_above=100)
    requests = [request("Name a colour.", 2)] * 8
    assert_as_alone(requests, complete(backend, *requests))
    assert backend._batches._size == 2
    with pytest.raises(BoostStepError, match="out of memory on a single prompt"):
        complete(backend, request("word " * 200, 2))


def test_with_little_free_memory_fewer_calls_run_at_once(monkeypatch):
    # A token's keys and values take 46 kB, so a sixth of this holds two prompts of 35.
    monkeypatch.setattr(memory, "free_memory", lambda: 25_000_000)
    backend = TransformersBackend(load_settings(OPTIONS), batch_size=8)
    sizes = watch_passes(backend)
    requests = [request(f"Name {n} colours.", 3) for n in range(2, 8)]
    requests.append(request("word " * 200, 2))  # Beyond the share even by itself.
    assert_as_alone(requests, complete(backend, *requests))
    assert sizes[:3] == [2 * 35, 2, 2]


def test_padded_batches_fit_the_free_memory_too(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 25_000_000)
    monkeypatch.setattr(transformers_backend, "switch_to_packing", lambda network: False)
    backend = TransformersBackend(load_settings(OPTIONS), batch_size=8)
    sizes = watch_passes(backend)
    complete(backend, *(request(f"Name {n} colours.", 2) for n in range(2, 8)))
    assert max(sizes) == 2 * 35


def test_a_containers_limit_bounds_the_free_memory(monkeypatch, tmp_path):
    (job := tmp_path / "slurm/job").mkdir(parents=True)
    for folder, limit in ((job, "max"), (job.parent, "5000")):
        (folder / "memory.max").write_text(limit)
        (folder / "memory.current").write_text("3000")
        (folder / "memory.stat").write_text("anon 2500\ninactive_file 500\n")
    (tmp_path / "own").write_text("0::/slurm/job\n")
    monkeypatch.setattr(memory, "_CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    assert memory.free_memory() == 2500


@pytest.mark.parametrize("is_packed", [True, False])
def test_sampling_options_apply_in_process(is_packed, monkeypatch):
    if not is_packed:
        monkeypatch.setattr(transformers_backend, "switch_to_packing", lambda network: False)
    backend = TransformersBackend(load_settings(OPTIONS), batch_size=8)
    greedy, hot = request("Name a colour.", 6), request("Name a colour.", 6, temperature=50)
    narrowed = [replace(hot, fields=fields) for fields in ({"top_k": 1}, {"top_p": 1e-9})]
    plain, wild, *tamed = (reply.text for reply in complete(backend, greedy, hot, *narrowed))
    assert tamed == [plain, plain] and wild != plain


def test_a_templates_own_argument_applies_and_any_other_is_refused(backend):
    asked = replace(request("Hi.", 1), fields={"chat_template_kwargs": {"enable_thinking": True}})
    with pytest.raises(BoostStepError, match="chat template has no enable_thinking"):
        complete(backend, asked)
    backend._model._tokenizer.chat_template += "{% if enable_thinking %}<think>{% endif %}"
    thinking, plain = complete(backend, asked, request("Hi.", 1))
    assert (bool(thinking.thinking), thinking.text, plain.thinking) == (True, "", "")


@pytest.mark.parametrize("key_heads", [4, 2])
def test_attention_in_16_bits_is_close_to_that_in_32(key_heads):
    torch.manual_seed(0)
    query, keys, values = (torch.randn(heads, 12, 16) for heads in (4, key_heads, key_heads))

    def attended(dtype):
        cache = AttentionCache(2, 0)
        cache.make_room(2, 8)
        for pieces, tokens in (
            ([Piece(0, 7), Piece(0, 3)], slice(0, 10)),
            ([Piece(7, 8), Piece(3, 4)], slice(10, 12)),
        ):
            cache.begin_pass(pieces)
            new = {"keys": keys[:, tokens].to(dtype), "values": values[:, tokens].to(dtype)}
            output = cache.attend(0, query[:, tokens].to(dtype), new, None, None)
        return output.float()

    torch.testing.assert_close(attended(torch.bfloat16), attended(torch.float32), atol=0.03, rtol=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "./no/such/folder"}, "Cannot load model="), ({"device": "gpu"}, "device=cpu")],
)
def test_a_model_or_device_that_is_not_there_is_named(options, message):
    with pytest.raises(BoostStepError, match=message):
        TransformersBackend(load_settings({**OPTIONS, **options}), batch_size=1)
