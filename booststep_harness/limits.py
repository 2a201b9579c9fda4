"""The largest input that is taken. Each is far above real use, and docs/limits.md states them."""

FILE_BYTES = 1_000_000_000  # After any decompression. PRM800K's largest file is under half of it.
LINE_CHARACTERS = 250_000_000  # A JSON array of a million steps may be one line.
BANK_STEPS = 5_000_000
QUESTION_CHARACTERS = 2_000_000
IMAGE_BYTES = 20_000_000  # What OpenAI takes.
REPLY_BYTES = 50_000_000  # For all of a call's samples, or the text of its stream.
ANSWER_CHARACTERS = 5_000
ANSWER_NESTING = 50
