"""Large backports, on a made-up Ray: many files with two hunks each, and one with thousands."""

from tests.benchmark.measuring import seconds_and_megabytes, table
from tests.support import toy
from tests.support.node import Node, make_tools, run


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
    table(
        ["Hunks in one file", "Lines", "`import`", "Moved down by a line"],
        [*map(one_file, [folder] * 2, [tools] * 2, (500, 5000))],
    )


def one_file(folder, tools, hunks):
    """Functions that differ only in their names, and a change to one line of each."""
    body = "".join(f"    {name} = step({name})\n" for name in "abcdefg") + "    return a\n\n"
    old = "".join(f"def f{n}(a, b, c, d, e, f, g):\n{body}" for n in range(hunks))
    new = old.replace("b = step(b)", "b = step(a)")
    toy.write(folder, {"old/ray/m.py": old, "new/ray/m.py": new})
    (folder / "diff").write_text(run(["diff", "-ru", "old", "new"], cwd=folder, code=1).stdout)
    figures = []
    for top in ("", "# moved\n"):
        node = Node(folder / f"one{hunks}{len(top)}", tools)
        toy.install(node.site, {"__init__.py": "", "m.py": top + old})
        own = ["--patches", node.folder / "fixes"]
        figures.append(
            seconds_and_megabytes(node.command("import", folder / "diff", "--name=f", *own))
        )
        node("apply", "--no-builtin", *own)
        assert (node.ray / "m.py").read_text() == top + new
    return [
        f"{hunks:,}",
        f"{hunks * 10:,}",
        *("{:.2f} s, {:.0f} MB".format(*each) for each in figures),
    ]
