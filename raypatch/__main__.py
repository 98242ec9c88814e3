"""Where the command, `python -m raypatch` and a bundle all start."""

from __future__ import annotations

import os
import sys

from raypatch import __version__, settled


def run(bundled: dict[str, object] | None = None) -> None:
    """`bundled` says what a bundle was made with."""
    if not settled.run(sys.argv[1:], __version__, bundled):
        import gc

        gc.set_threshold(100_000)  # or a short run spends a tenth of its time collecting garbage
        from raypatch.cli import main

        main.run(bundled=bundled is not None)


if __name__ == "__main__":
    # `python -m` puts the working folder first, and the `raypatch` command does not.
    if os.path.isdir(sys.path[0] or ".") and os.path.samefile(sys.path[0] or ".", "."):
        sys.path.append(sys.path.pop(0))
    run()
