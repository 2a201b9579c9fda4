"""Finding a solution's answer and deciding whether it is right."""
