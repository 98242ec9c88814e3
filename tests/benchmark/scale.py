"""Large backports, on a made-up Ray whose files have 480 lines and get two hunks each."""

from tests.benchmark.measuring import seconds_and_megabytes, table
from tests.support import toy
from tests.support.node import Node, make_tools


def measure(folder):
    tools = make_tools(folder / "tools")
    rows = []
    for count in (150, 1500):
        node, diff, fixes = (
            Node(folder / str(count), tools),
            folder / "diff",
            folder / f"fixes{count}",
        )
        files = {f"part{n % 30}/m{n}.py": toy.numbered(f"m{n}", 400) for n in range(count)}
        toy.install(node.site, {"__init__.py": "", **files})
        new = {path: toy.changed(path, 350, {path: toy.changed(path, 50, files)}) for path in files}
        diff.write_text("".join(toy.diff(path, new[path], old=files[path]) for path in files))
        apply = ["apply", "--no-builtin", "--patches", fixes]
        steps = (["import", diff, "--name=big", "--patches", fixes], apply, apply)
        figures = [seconds_and_megabytes(node.command(*words)) for words in steps]
        assert {path: (node.ray / path).read_text() for path in files} == new
        rows.append([f"{count:,}", *("{:.2f} s, {:.0f} MB".format(*each) for each in figures)])
    table(["Files", "`import`", "First `apply`", "Repeat"], rows)
