"""Which changes are tried first, which come with a chosen one, and which an error points to."""

from unittest import mock

import pytest

from raypatch.desk.cure.calls import misfits
from raypatch.desk.cure.changes import Difference, ranked
from raypatch.desk.cure.companions import with_callees, with_companions
from raypatch.desk.cure.graft import graft, has_a_place
from raypatch.desk.cure.mergers import by_lines
from raypatch.desk.cure.mixer import Mixer
from raypatch.desk.cure.soundness import flaws_of
from raypatch.desk.source.source import Place, Source


@pytest.fixture
def ray(tmp_path):
    return lambda **files: Source(
        "2.0.0", str(tmp_path), {f"{name}.py": text.encode() for name, text in files.items()}
    )


def functions(**bodies):
    return "\n\n".join(f"def {name}():\n    {body}\n" for name, body in bodies.items())


def changes_in(difference):
    return difference.in_files(difference.new.contents, bool)


def names(changes):
    return [change.new.name for change in changes]


def test_of_two_like_changes_the_one_that_ran_later_comes_first(ray):
    old, new = (ray(a=functions(start=value, end=value)) for value in "xy")
    lateness = {Place("a.py", "start"): 0.1, Place("a.py", "end"): 0.9}
    assert names(ranked(changes_in(Difference(old, new)), lateness, {}, b"")) == ["end", "start"]


def test_a_renamed_parameter_brings_the_callers_that_changed_with_it(ray):
    text = "def wait({}):\n    pass\n\n\ndef poll():\n    wait({})\n"
    difference = Difference(ray(a=text.format("seconds", 1)), ray(a=text.format("millis", 1000)))
    assert names(with_companions(changes_in(difference)[:1], difference)) == ["wait", "poll"]


def test_a_new_parameter_does_not_bring_a_function_that_only_now_calls_it(ray):
    text = "def check({}):\n    pass\n\n\n" + functions(start="check({})", connect="{}")
    old, new = ray(a=text.format("", "", "pass")), ray(a=text.format("who", 1, "check(2)"))
    difference = Difference(old, new)
    assert names(with_companions(changes_in(difference)[:1], difference)) == ["check", "start"]


def test_new_special_methods_of_a_class_come_together(ray):
    old = "class Handle:\n    id = 0\n"
    new = old + "".join(f"\n    def __{name}__(self):\n        pass\n" for name in ("eq", "hash"))
    difference = Difference(ray(a=old), ray(a=new))
    assert len(list(with_companions(changes_in(difference)[:1], difference))) == 2


def test_a_new_attribute_brings_every_constructor_that_sets_it(ray):
    classes = "class {}:\n    def __init__(self):\n        self.{} = 1\n\n\n"
    old, new = (
        ray(
            plan=functions(plan=f"return step.{name}"),
            steps=classes.format("Sort", name) + classes.format("Group", name),
        )
        for name in ("_size", "_form")
    )
    difference = Difference(old, new)
    taken = with_companions(difference.in_files(["plan.py"], bool), difference)
    assert names(taken) == ["plan", "Sort.__init__", "Group.__init__"]


def test_a_new_method_comes_though_its_name_is_a_variables_here(ray):
    part = "class Part:\n    def size(self, kind):\n        return kind\n"
    more = "\n    def kind(self):\n        return 1\n"
    old = ray(part=part, job=functions(run="return part"))
    difference = Difference(old, ray(part=part + more, job=functions(run="return part.kind()")))
    chosen = difference.in_files(["job.py"], bool)
    assert graft(chosen, difference, old, by_lines).contents["part.py"].decode() == part + more


def test_a_call_with_other_arguments_brings_its_function_and_any_other_call_does_not(ray):
    text = functions(wait="return {0}", log="return {0}", run="return wait({0}), log()")
    difference = Difference(*(ray(a=text.format(number)) for number in "12"))
    assert names(with_callees(changes_in(difference)[-1:], difference)) == ["run", "wait"]


def test_a_new_file_brings_nothing_for_its_own_attributes_or_for_a_type_checker(ray):
    part = "class Part:\n    def __init__(self{}):\n        {}\n"
    tool = "if TYPE_CHECKING:\n    from ray.hints import Hint\n\n\nclass Tool:\n    size = 1\n"
    tool += "\n    def use(self):\n        return self.size\n"
    old = ray(part=part.format("", "pass"), job=functions(run="pass"))
    job = "from ray.tool import Tool\n\n\n" + functions(run="Tool().use()")
    new = ray(part=part.format(", n", "self.size = n"), job=job, tool=tool, hints="Hint = 1\n")
    difference = Difference(old, new)
    found = graft(difference.in_files(["job.py"], bool), difference, old, by_lines).contents
    assert sorted(found) == ["job.py", "tool.py"]


def test_a_change_to_a_class_that_this_ray_lacks_has_no_place(ray):
    sink = "class Sink:\n    def write(self):\n        return {}\n"
    old, new = (ray(a=functions(read=f"return {n}"), b=sink.format(n)) for n in "12")
    pinned, changes = ray(a=functions(read="return 0")), changes_in(Difference(old, new))
    assert names(each for each in changes if has_a_place(each, old, pinned)) == ["read"]


def test_a_port_must_not_take_out_what_sets_an_attribute_that_is_still_read(ray):
    text = "class A:\n    def __init__(self):\n        self.{} = 1\n"
    text += "\n    def f(self):\n        self.{}\n"
    old, new = ray(a=text.format("x", "x")), ray(a=text.format("y", "y"))
    assert not flaws_of(new.contents, old, new)
    (flaw,) = flaws_of({"a.py": text.format("y", "x").encode()}, old, new)
    assert "reads the attribute x" in flaw
    with_a_variable = text.format("y = x", "x").encode()
    assert flaws_of({"a.py": with_a_variable}, old, new) == [flaw]


def test_a_builtin_is_not_taken_for_a_method_of_its_name(ray):
    text = "class Data:\n    def zip(self, other):\n        pass\n\n\ndef pairs():\n    {}\n"
    old, new = ray(a=text.format("pass")), ray(a=text.format("zip(1, 2)"))
    origin = new.changed({"b.py": b"class Later:\n    def zip(self, *others):\n        pass\n"})
    assert not list(misfits(old, new, origin, ["a.py"]))


def test_a_field_with_a_common_name_comes_with_the_new_method_of_its_class(ray):
    task = "class Task:\n    index = 0\n"
    more = "    options = {}\n\n    def current():\n        return Task\n"
    job = "from ray.task import Task\n\n\ndef run(options):\n    return {}\n"
    old = ray(task=task, job=job.format("options"))
    difference = Difference(old, ray(task=task + more, job=job.format("Task.current().options")))
    chosen = difference.in_files(["job.py"], bool)
    assert graft(chosen, difference, old, by_lines).contents["task.py"].decode() == task + more


def test_a_cure_goes_into_the_function_that_had_its_lines(ray):
    body = "rows = read_rows()\n    rows.sort(key=len)\n    write_rows(rows)"
    pinned = ray(a=functions(main="print(1)\n    " * 9 + body))
    old, new = (ray(a=functions(main="step()", step=body.replace("len", k))) for k in ("len", "id"))
    difference = Difference(old, new)
    found = graft(changes_in(difference), difference, pinned, by_lines).contents
    assert found == {"a.py": pinned.read("a.py").replace(b"len", b"id")}


def tried_by_a_search(difference, outcome):
    """`outcome` gives a verdict and an output for a mixed file. Gives the cure, and each file."""
    runner, tried = mock.Mock(), []

    def passes(source, _):
        tried.append(source.read("a.py"))
        return outcome(tried[-1])[0]

    runner.passes, runner.odd_output = passes, lambda source: outcome(source.read("a.py"))[1]
    return names(Mixer(difference, runner).some_that_give(True, changes_in(difference))), tried


def test_a_change_that_is_last_in_a_traceback_is_set_aside_at_once(ray):
    old, new = (ray(a=functions(**{n: f"{n}{v}" for n in "abcd"})) for v in "12")

    def outcome(text):
        if b"a2" in text:
            return None, '  File "/tmp/ray/a.py", line 2, in a\nNameError'
        return b"b2" in text, ""

    found, tried = tried_by_a_search(Difference(old, new), outcome)
    assert (found, sum(b"a2" in text for text in tried)) == (["b"], 1)


def test_the_change_that_an_error_names_is_added(ray):
    """`spoils` rules out the last resort, which is all that were set aside, together."""
    old = ray(a=functions(cure=1, spoils=1, sets=1))
    new = ray(a=functions(cure="get('x')", spoils="halt()", sets="limit = 2"))

    def outcome(text):
        has_cure, has_limit = b"get(" in text, b"limit" in text
        if b"halt" in text or has_cure != has_limit:
            return None, "AttributeError: it has no attribute 'limit'" * has_cure
        return has_cure, ""

    assert sorted(tried_by_a_search(Difference(old, new), outcome)[0]) == ["cure", "sets"]
