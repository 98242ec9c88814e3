"""Bytes in, bytes out: parse, fit, combine and render diffs, and the two engines."""

from raypatch.errors import UsageError

ENGINES = ("auto", "system", "library")


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise UsageError(f"There is no engine {engine!r}.", f"Use one of: {', '.join(ENGINES)}.")
