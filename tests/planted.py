"""A world where human examples help one kind of question, and the model's own the other."""

import json
import random
import re
import zlib
from itertools import count

import tokenizers
import torch
import transformers

WORDS = {
    "orchard": [
        "apple",
        "pear",
        "plum",
        "cherry",
        "peach",
        "grape",
        "lemon",
        "melon",
        "fig",
        "date",
        "lime",
        "mango",
    ],
    "harbour": [
        "ship",
        "sail",
        "rope",
        "dock",
        "tide",
        "wave",
        "mast",
        "keel",
        "buoy",
        "crane",
        "ferry",
        "barge",
    ],
}
HUMAN_REASONING, OWN_REASONING = "People worked it out.", "I worked it out."


def question(kind, seed):
    return "Count " + " ".join(random.Random(f"{kind} {seed}").sample(WORDS[kind], 8))


def kind_of(text):
    return "orchard" if text.split()[1] in WORDS["orchard"] else "harbour"


def write_human_source(path, size):
    rows = (
        {"task": kind, "question": question(kind, n), "reasoning": HUMAN_REASONING, "answer": "1"}
        for n in range(size // 2)
        for kind in WORDS
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_encoder(folder, family="bert", seed=0, **own):
    """A tiny model with random weights."""
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "Count", *WORDS["orchard"], *WORDS["harbour"]]
    ids = {word: number for number, word in enumerate(vocabulary)}
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, unk_token="[UNK]"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    words.post_processor = tokenizers.processors.TemplateProcessing(
        "[CLS] $A", special_tokens=[("[CLS]", 2)]
    )
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[PAD]").save_pretrained(
        folder
    )
    torch.manual_seed(seed)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    config = transformers.AutoConfig.for_model(family, vocab_size=len(ids), **sizes, **own)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


class PlantedModel:
    """It is right as often as the examples that it is shown are of the helpful kind."""

    def __init__(self, shuffled=False):
        self._shuffled = shuffled
        self._written = count()

    def __call__(self, asked):
        if asked.last == "Write a new example.":
            kind = kind_of(asked.turns[2].removeprefix("Input: "))
            text = question(kind, f"own {next(self._written)}")
            return f"Input: {text}\nReasoning: {OWN_REASONING}\nAnswer: 1"
        text = asked.last.removeprefix("Input: ")
        needs_people = (
            zlib.crc32(text.encode()) % 2 if self._shuffled else kind_of(text) == "orchard"
        )
        helpful = asked.text.count(HUMAN_REASONING if needs_people else OWN_REASONING)
        is_right = helpful >= 2 + zlib.crc32(text.encode()) // 2 % 6
        return f"Reasoning: One. Two.\nAnswer: {1 if is_right else 0}\nInput: Count on\nAnswer: 7"


def inputs_shown(asked):
    return [re.sub("^Input: ", "", turn) for turn in asked.turns[1:-1:2]]
