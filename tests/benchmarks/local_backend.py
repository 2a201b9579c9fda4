"""booststep with a real model: our transformers backend, beside lm-eval's hf model."""

from booststep_harness.datasets import load_questions

from measuring import in_an_empty_folder, solve

OPTIONS = {"model": "HuggingFaceTB/SmolLM2-360M-Instruct", "max_steps": 4, "max_tokens": 128}

in_an_empty_folder()
asked, rates = load_questions("math500")[100:140], []
for backend in ("transformers", "hf"):
    _, summary, seconds, _ = solve(asked, backend=backend, **OPTIONS)
    usage = summary["usage"]["solver"]
    rates.append(60 * len(asked) / seconds)
    print(
        f"backend={backend}: {rates[-1]:.1f} problems a minute; {usage['calls']} calls, "
        f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out",
        flush=True,
    )
print(f"{rates[0] / rates[1]:.1f}x")
