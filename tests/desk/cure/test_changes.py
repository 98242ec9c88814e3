"""Which changes are tried first, which come with a chosen one, and which an error points to."""

import sys
from unittest import mock

import pytest

from raypatch.desk.cure.calls import misfits
from raypatch.desk.cure.changes import Difference, ranked
from raypatch.desk.cure.companions import with_callees, with_companions
from raypatch.desk.cure.graft import graft, has_a_place
from raypatch.desk.cure.mergers import by_lines, whole
from raypatch.desk.cure.mixer import Mixer
from raypatch.desk.cure.results import changes_form, users_of
from raypatch.desk.cure.soundness import dropped_calls, flaws_of, missing_packages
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


def test_changes_that_bring_a_missing_name_are_set_aside_together_without_a_traceback(ray):
    old = ray(a=functions(**dict.fromkeys("abcd", "pass")))
    new = ray(a=functions(**dict.fromkeys("abc", "log.debug()"), d="cured"))

    def outcome(text):
        spoiled = None, "AttributeError: 'Log' object has no attribute 'debug'"
        return spoiled if b"debug" in text else (b"cured" in text, "")

    found, tried = tried_by_a_search(Difference(old, new), outcome)
    assert (found, sum(b"debug" in text for text in tried)) == (["d"], 1)


def test_a_change_whose_helper_breaks_an_import_is_set_aside_at_once(ray):
    old = ray(a=functions(**{n: f"{n}1" for n in "abcd"}), b="")
    new = "from ray.b import HELPER\n" + functions(a="HELPER", **{n: f"{n}2" for n in "bcd"})

    def outcome(text):
        spoiled = None, '  File "/tmp/ray/b.py", line 1, in <module>\nZeroDivisionError'
        return spoiled if b"HELPER" in text else (b"d2" in text, "")

    difference = Difference(old, ray(a=new, b="HELPER = 1 / 0\n"))
    found, tried = tried_by_a_search(difference, outcome)
    assert (found, sum(b"HELPER" in text for text in tried)) == (["d"], 1)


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


def methods(**bodies):
    return "class Job:\n" + "".join(
        f"    def {n}(self):\n        {b}\n\n" for n, b in bodies.items()
    )


def test_a_method_of_one_word_counts_only_where_its_class_is_named(ray):
    queue = "class Queue:\n    def append(self{}):\n        pass\n"
    for first, wanted in (("rows = []", 1), ("rows = Queue()", 2)):
        old = ray(job=functions(run=first), queue=queue.format(""))
        new = ray(job=functions(run=f"{first}; rows.append(1)"), queue=queue.format(", row"))
        difference = Difference(old, new)
        taken = with_companions(difference.in_files(["job.py"], bool), difference)
        assert len(list(taken)) == wanted
        half = old.changed({"job.py": new.read("job.py")})
        assert len(list(misfits(old, half, new, ["job.py"]))) == wanted - 1


@pytest.mark.parametrize(
    ("heading", "call"),
    [
        ("class Base:\n    def __init__(self{}):", "super().__init__({})"),
        ("def count_gpus(limits{}):", "count_gpus(0, {})"),
    ],
)
def test_a_call_that_is_meant_for_a_later_signature_misfits(ray, heading, call):
    base, job = heading + "\n        pass\n", methods(__init__=call).replace("Job", "Job(Base)")
    old = ray(base=base.format(""), job=job.format(""))
    new = ray(base=base.format(", size"), job=job.format(1))
    assert not list(misfits(old, new, new, ["job.py"]))
    assert list(misfits(old, old.changed({"job.py": new.read("job.py")}), new, ["job.py"]))


def test_a_call_misfits_if_its_parameter_has_another_name_in_the_other_ray(ray):
    text = "def count({}):\n    pass\n\n\n" + functions(start="count({})")
    old, new = ray(a=text.format("limits", 1)), ray(a=text.format("resources", 2))
    (flaw,) = flaws_of({"a.py": text.format("limits", 2).encode()}, old, new)
    assert "does not fit" in flaw


def test_a_new_member_goes_where_this_ray_has_its_class(ray):
    old, new = methods(start="pass"), methods(start="pass", __len__="return 0")
    difference = Difference(ray(later=old), ray(later=new))
    found = graft(changes_in(difference), difference, ray(first=old), by_lines).contents
    assert {path: text.decode().strip() for path, text in found.items()} == {
        "first.py": new.strip()
    }


def test_a_method_that_went_with_its_attribute_is_taken_out(ray):
    old = ray(a=methods(__init__="self.cache = {}", cached="return self.cache"))
    difference = Difference(old, ray(a=methods(__init__="self.pool = []")))
    assert b"cache" not in graft(changes_in(difference), difference, old, whole).contents["a.py"]


def test_an_attribute_that_a_new_helper_reads_brings_the_method_that_sets_it(ray):
    old = ray(a=methods(__init__="pass", scale="return 1", start="pass"))
    bodies = {"scale": "return self.has_failed()", "has_failed": "return self.is_up"}
    new = ray(a=methods(__init__="self.is_up = False", start="self.is_up = True", **bodies))
    difference = Difference(old, new)
    chosen = difference.in_files(["a.py"], lambda place: place.name == "Job.scale")
    assert b"self.is_up = True" in graft(chosen, difference, old, whole).contents["a.py"]


@pytest.mark.parametrize("left", ["pass", "if sink.is_file:\n        sink.on_start()"])
def test_a_call_that_has_moved_brings_the_function_that_makes_it_now(ray, left):
    sink = functions(on_start="pass")
    old = ray(sink=sink, a=functions(write="sink.on_start()"), b=functions(plan="pass"))
    new = ray(sink=sink, a=functions(write=left), b=functions(plan="return sink.on_start"))
    difference = Difference(old, new)
    taken = with_companions(difference.in_files(["a.py"], bool), difference)
    assert names(taken) == ["write", "plan"]


@pytest.mark.parametrize(("own", "is_lost"), [("signals.send(1)", True), ("logger.info(1)", False)])
def test_a_function_is_not_taken_whole_if_that_drops_a_call_of_this_ray(ray, own, is_lost):
    difference = Difference(*(ray(a=functions(page=f"return {n}")) for n in "12"))
    pinned = ray(a=functions(page=f"{own}; return 0"))
    cure = changes_in(difference)
    contents = graft(cure, difference, pinned, whole).contents
    assert bool(dropped_calls(contents, pinned, cure)) == is_lost
    assert not dropped_calls(contents, pinned, changes_in(Difference(pinned, difference.new)))


def test_a_member_comes_though_another_class_of_its_file_has_one_of_its_name(ray):
    other = methods(shape="return 1").replace("Job", "Other")
    old = ray(a=other + methods(show="return 0"))
    difference = Difference(old, ray(a=other + methods(show="return self.shape()", shape="pass")))
    chosen = difference.in_files(["a.py"], lambda place: place.name == "Job.show")
    assert graft(chosen, difference, old, by_lines).contents["a.py"].count(b"def shape") == 2


LOOP = "is_up = True\n        while {}:\n            {}"
OLD_LOOP = {"watch": LOOP.format("is_up", "is_up = False")}
NEW_LOOP = {"watch": "while True:\n            break"}


@pytest.mark.parametrize(
    ("old", "new", "half", "flaw"),
    [
        (
            {"a": "pass", "b": "pass"},
            {"a": "self.plan = 1", "b": "return self.job.plan"},
            {"b": "return self.job.plan"},
            "reads the attribute plan, which nothing sets",
        ),
        (
            {"a": "pass", "b": "pass"},
            {"a": "self.up = 1", "b": "self.up = not self.up"},
            {"b": "self.up = not self.up"},
            "Job.a in ray/a.py does not set the new attribute up",
        ),
        (
            {"a": "pass", "b": "pass"},
            {"a": "self.up = 1", "b": "return self.up"},
            {"a": "self.up = 1"},
            "sets up, which nothing reads",
        ),
        (
            {"a": "self.up = 1", "b": "return self.up"},
            {"a": "pass", "b": "return 1"},
            {"b": "return 1"},
            "sets up, which nothing reads",
        ),
        (OLD_LOOP, NEW_LOOP, {"watch": LOOP.format(True, "break")}, "sets is_up, which nothing"),
        (OLD_LOOP, NEW_LOOP, {"watch": "while True:\n            pass"}, "not all that ends it"),
    ],
)
def test_half_of_a_change_is_a_flaw(ray, old, new, half, flaw):
    before, after = ray(a=methods(**old)), ray(a=methods(**new))
    assert not flaws_of(after.contents, before, after)
    (found,) = flaws_of({"a.py": methods(**{**old, **half}).encode()}, before, after)
    assert flaw in found


def test_a_port_must_not_call_the_methods_of_a_new_class_that_nothing_makes(ray):
    user, job = "def wait(reply):\n    reply.{}()\n", methods(fetch="pass")
    old = ray(user=user.format("get"), maker="reply = {}\n")
    new = ray(user=user.format("fetch"), job=job, maker="from ray.job import Job\nreply = Job()\n")
    assert not flaws_of(new.contents, old, new)
    (flaw,) = flaws_of({path: new.read(path) for path in ("user.py", "job.py")}, old, new)
    assert "nothing makes a Job" in flaw


def test_catching_a_new_error_brings_what_now_raises_it(ray):
    text = functions(catch="try:\n        build()\n    except {}:\n        pass", build="{}()")
    more = "class BadData(Exception):\n    pass\n\n\n" + functions(convert="raise BadData")
    old, new = ray(a=text.format("KeyError", "dict")), ray(a=text.format("BadData", "convert"))
    difference = Difference(old, new.changed({"b.py": more.encode()}))
    chosen = difference.in_files(["a.py"], lambda place: place.name == "catch")
    assert names(with_companions(chosen, difference)) == ["catch", "build"]


def test_an_option_of_an_actors_method_that_this_ray_lacks_misfits(ray):
    actor = "class ActorMethod:\n    def _remote(self, name=''{}):\n        pass\n"
    job = functions(watch="job.ping.options({}=1).remote()")
    old, new = ray(actor=actor.format("")), ray(actor=actor.format(", retries=0"))
    for option, count in (("name", 0), ("retries", 1)):
        ported = old.changed({"job.py": job.format(option).encode()})
        assert len(list(misfits(old, ported, new, ["job.py"]))) == count


def test_a_port_must_not_import_a_package_that_the_user_lacks(ray):
    old = ray(a=functions(join="import optional_here"))
    new = ray(a=functions(join="import json, time, optional_here, ray.data; from gone.x import y"))
    (found,) = missing_packages(new.contents, old, sys.path)
    assert "would import gone" in found


def test_what_an_inner_function_returns_is_not_the_form_of_the_result():
    old = b"def pair():\n    return 1, 2\n"
    assert changes_form(old, old.replace(b"1, 2", b"1, 2, 3"))
    assert not changes_form(old, old.replace(b":", b":\n    def key():\n        return (0,)"))


@pytest.mark.parametrize(
    ("result", "taken"), [("IDS", ["gpus", "ids", "labels"]), ("[*map(str, IDS)]", ["gpus"])]
)
def test_a_conversion_that_moves_brings_both_functions_and_the_other_users(ray, result, taken):
    """Without `ids`, `gpus` would give text where both releases give numbers."""
    old = functions(ids="return [*map(str, IDS)]", gpus="return [*map(int, ids())]")
    new = functions(ids=f"return {result}", gpus="return ids()")
    old, new = old.replace("ids():", "ids() -> Texts:"), new.replace("ids():", "ids() -> list:")
    difference = Difference(
        ray(a=old, b=functions(labels="return {'GPU': ids()}")),
        ray(a=new, b=functions(labels="return {'GPU': [*map(str, ids())]}")),
    )
    chosen = [difference.at(Place("a.py", "gpus"))]
    assert names(with_companions(chosen, difference)) == taken


@pytest.mark.parametrize(
    ("reading", "taken"),
    [("send(request.count // HOSTS)", ["plan", "submit"]), ("send(request.count)", ["plan"])],
)
def test_a_field_with_another_meaning_brings_the_function_that_reads_it_anew(ray, reading, taken):
    """Without `submit`, a count of hosts would be sent as one of groups."""
    record, plan = "class Request:\n    count: int\n\n\n", "n = {}\n    return Request(count=n)"
    old = functions(plan=plan.format("GROUPS"), submit="send(request.count)")
    new = functions(plan=plan.format("GROUPS * HOSTS"), submit=f"log()\n    {reading}")
    difference = Difference(ray(a=record + old), ray(a=record + new))
    assert names(with_companions(changes_in(difference)[:1], difference)) == taken


def test_a_result_is_not_followed_into_every_call_of_a_common_name(ray):
    user = functions(near="Job().get()[0]")
    source = ray(a=methods(get="return read_pair()"), b=user, c=functions(far="{}.get(1)[0]"))
    assert [*users_of(Place("a.py", "read_pair"), source)] == [Place("b.py", "near")]


@pytest.mark.parametrize(("heading", "comes"), [("@dataclass\n", True), ("", False)])
def test_a_field_goes_only_into_a_dataclass(ray, heading, comes):
    field = "Job:\n    inputs: list = field(default_factory=list)\n"
    new = "@dataclass\n" + methods(size="return self.inputs").replace("Job:\n", field)
    old = ray(a=heading + methods(size="return 0"))
    difference = Difference(old, ray(a=new))
    chosen = difference.in_files(["a.py"], lambda place: place.name == "Job.size")
    assert (b"field(" in graft(chosen, difference, old, whole).contents["a.py"]) == comes


def test_a_new_argument_for_the_base_class_brings_its_constructor(ray):
    base = "class Base:\n    def __init__(self{}):\n        pass\n"
    job = methods(__init__="super().__init__({})").replace("Job", "Job(Base)")
    old = ray(base=base.format(""), job=job.format(""))
    difference = Difference(old, ray(base=base.format(", size"), job=job.format(1)))
    taken = with_companions(difference.in_files(["job.py"], bool), difference)
    assert names(taken) == ["Job.__init__", "Base.__init__"]


def test_a_new_argument_must_not_end_in_an_attribute_that_nothing_reads(ray):
    old = ray(a=methods(__init__="pass", run="pass"))
    taking = methods(__init__="self._hook = hook", run="{}").replace("self)", "self, hook=0)", 1)
    new = ray(a=taking.format("self._hook()"), b="Job(hook=print)\n")
    half = {"a.py": taking.format("pass").encode()}
    assert not flaws_of(half, old, new)
    (flaw,) = flaws_of({**half, "b.py": b"Job = 1\nJob(hook=print)\n"}, old, new)
    assert "sets _hook, which nothing reads" in flaw


def test_an_attribute_that_becomes_a_property_must_not_be_set_any_more(ray):
    text = methods(start="{}", use="return self.ref")
    more = "    @property\n    def ref(self):\n        return 1\n"
    old, new = ray(a=text.format("self.ref = 1")), ray(a=text.format("pass") + more)
    assert not flaws_of(new.contents, old, new)
    (flaw,) = flaws_of({"a.py": old.read("a.py") + more.encode()}, old, new)
    assert "sets ref, which is now a property" in flaw


def test_a_new_field_that_is_read_must_be_given_its_value(ray):
    text = "class State:\n    {}\n\n\n" + functions(make="State({})", use="return make(){}")
    old = ray(a=text.format("pass", "", ""))
    new = ray(a=text.format("build: int = None", "build=1", ".build"))
    assert not flaws_of(new.contents, old, new)
    (flaw,) = flaws_of({"a.py": new.read("a.py").replace(b"build=1", b"")}, old, new)
    assert "nothing gives State in ray/a.py its new build" in flaw


def test_a_supplied_helper_brings_the_function_that_it_calls_in_a_new_way(ray):
    text = "def url({}):\n    pass\n\n\n"
    old = ray(a=text.format("path") + functions(get="return url(1)"))
    more = functions(fetch="return url(1, version=2)", get="return fetch()")
    difference = Difference(old, ray(a=text.format("path, version=1") + more))
    chosen = difference.in_files(["a.py"], lambda place: place.name == "get")
    assert names(graft(chosen, difference, old, whole).taken) == ["get", "url"]


@pytest.mark.parametrize(("body", "count"), [("self.token = 1", 2), ("return 1", 1)])
def test_a_new_method_brings_its_other_users_if_it_sets_an_attribute(ray, body, count):
    old = ray(a=methods(get="self.token", put="self.token"))
    new = ray(a=methods(get="self.renew()", put="self.renew()", renew=body))
    difference = Difference(old, new)
    assert len(list(with_companions(changes_in(difference)[:1], difference))) == count


def test_an_attribute_that_is_set_from_a_new_parameter_brings_that_parameter(ray):
    first = "# It has no size.\n"
    old = ray(a=first + methods(__init__="pass", show="return 0"))
    text = methods(__init__="self.size = n", show="return self.size")
    new = ray(a=first + text.replace("self)", "self, n=1)", 1))
    difference = Difference(old, new)
    chosen = difference.in_files(["a.py"], lambda place: place.name == "Job.show")
    assert graft(chosen, difference, old, whole).contents == new.contents
