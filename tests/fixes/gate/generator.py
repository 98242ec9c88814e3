"""Generate small Ray Data pipelines as plain data. on_ray/pipelines.py runs them."""

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

small = st.integers(-3, 9)
number = st.sampled_from([0.5, -2.25, 3.0, 0.125])
text = st.sampled_from(["a", "b c", "", "é", "7", "a/b=%41"])
seconds = st.sampled_from([0, 86_400, 1_700_000_000])
struct = st.fixed_dictionaries({"n": small, "t": text})

VALUES = {
    "int": small,
    "large int": st.sampled_from([2**60 + 1, -(2**53) - 1, 1]),
    "float": number | st.sampled_from([1.5, float("nan")]),
    "int or float": small | number,
    "number or text": small | text | number,
    "bool": st.booleans(),
    "text": text,
    "bytes": text,
    "category": text,
    "time": seconds,
    "zoned time": seconds,
    "date": seconds,
    "decimal": small,
    "pair": st.lists(small, min_size=2, max_size=2),
    "list of ints": st.sampled_from([[1, 2], [3], [4, 5, 6], [7], []]),
    "list of texts": st.lists(text, max_size=2),
    "list of lists": st.lists(st.lists(number, max_size=2), max_size=2),
    "list of structs": st.lists(struct, max_size=2),
    "struct": struct,
    "tensor": st.lists(st.lists(number, min_size=2, max_size=2), min_size=2, max_size=2),
    "ragged tensor": st.lists(st.lists(number, min_size=2, max_size=2), min_size=1, max_size=3),
}
NUMBERS = ["int", "large int", "float", "int or float"]
KEYS = [*NUMBERS, "bool", "text", "time", "date"]
KINDS = [*VALUES, *NUMBERS, "text", "list of ints", "list of ints"]
"""The kinds that most jobs have are drawn more often."""
formats = st.sampled_from(["numpy", "pandas", "pyarrow"])
batch_sizes = st.sampled_from([1, 2, 100])
OF_OBJECTS = ["items", "pandas", "sliced pandas"]
sources = st.sampled_from([*OF_OBJECTS, "arrow", "parquet", "sliced arrow", "hive parquet"])
PREPROCESSORS = [
    "Concatenator",
    "CountVectorizer",
    "HashingVectorizer",
    "MaxAbsScaler",
    "MinMaxScaler",
    "Normalizer",
    "OneHotEncoder",
    "OrdinalEncoder",
    "PowerTransformer",
    "SimpleImputer",
    "StandardScaler",
    "Tokenizer",
]


def call(name, *arguments):
    return st.tuples(st.just(name), *arguments)


KEEPING_ORDER = [
    call("map"),
    call("map_batches", formats, batch_sizes),
    call("map_batches", st.just("pandas"), batch_sizes),
    call("filter", st.integers(2, 3)),
    call("flat_map"),
    call("add_column"),
    call("repartition", st.integers(1, 4)),
    call("materialize"),
    call("limit", st.integers(1, 5)),
    call("zip", sources),
    call("drop_columns"),
    call("select_columns"),
    call("rename_columns"),
    call("reorder_columns"),
    call("leave_out_values"),
    call("mix_formats", batch_sizes),
    call("measure_batches", formats, batch_sizes),
    call("filter_by_expression"),
]
# One of these may come last, since the order of the rows or the columns is open after it.
LAST = [
    call("sort", st.booleans()),
    call("shuffle"),
    call("shuffled_repartition", st.integers(1, 3)),
    call("sort_by_two", st.booleans()),
    call("map_groups", formats, st.just(["key"])),
    call("count_groups", st.just(["key"])),
    call("preprocess", st.sampled_from(PREPROCESSORS)),
]
aggregates = st.sampled_from(["Sum", "Min", "Max", "Mean", "Std", "AbsMax", "Quantile"])
skips_missing = st.sampled_from([True, True, False])
keys_with_x = st.sampled_from([["x"], ["key", "x"], ["x", "key"]])
ON_A_KEY = [
    call("sort_by_value", st.booleans()),
    call("count_groups", keys_with_x),
    call("map_groups", formats, keys_with_x),
    call("unique"),
]
ON_A_NUMBER = [
    call("aggregate_groups", aggregates, skips_missing),
    call("aggregate", aggregates, skips_missing),
]
JOIN = call("join", st.sampled_from(["inner", "left_outer", "full_outer"]), sources)
ON_A_KIND = {
    "text": [JOIN, call("through_folders")],
    "int": [JOIN],
    "large int": [JOIN],
    "time": [JOIN],
}
SINKS = [
    call("take_all"),
    call("split_at_indices"),
    call("iter_batches", formats, batch_sizes),
    call("shuffled_batches", formats, batch_sizes),
    call("split", st.integers(2, 3)),
    call("to_pandas"),
    call("write_parquet"),
    call("write_parquet"),
    call("write_json"),
]


@st.composite
def column(draw, kind, length):
    nulls = draw(st.sampled_from([VALUES[kind]] * 3 + [VALUES[kind] | st.none()] * 2))
    return {"kind": kind, "values": draw(st.lists(nulls, min_size=length, max_size=length))}


@st.composite
def pipeline(draw):
    """The values are drawn last, since hypothesis often ends an example with its simplest draws."""
    kinds = draw(st.lists(st.sampled_from(KINDS), min_size=1, max_size=2))
    last = [*LAST, *(ON_A_KEY * (kinds[0] in KEYS)), *(ON_A_NUMBER * 2 * (kinds[0] in NUMBERS))]
    last += ON_A_KIND.get(kinds[0], [])
    sink = draw(draw(st.sampled_from(SINKS)))
    ending = draw(draw(st.sampled_from([st.none()] * 6 + last)))
    steps = draw(st.lists(st.one_of(KEEPING_ORDER), max_size=3, unique_by=lambda step: step[0]))
    # Ray promises no order for the rows of a union.
    needs_order = any(name in ("limit", "zip") for name, *_ in steps)
    able = st.sampled_from(OF_OBJECTS) if "number or text" in kinds else sources
    origins = draw(st.lists(able, min_size=1, max_size=1 if needs_order else 2))
    is_fused = draw(st.sampled_from([True, True, False]))
    # A shuffle by hash starts actors on most releases, so it is rare.
    shuffle = draw(st.sampled_from(["pull", "pull", "pull", "push", "hash"]))
    sizes = draw(st.lists(st.sampled_from([2, 1, 2, 3, 3, 0]), min_size=1, max_size=3).filter(any))
    return {
        "blocks": sizes,
        "columns": [draw(column(kind, sum(sizes))) for kind in kinds],
        "sources": origins,
        "steps": [*steps, ending] if ending else steps,
        "sink": sink,
        "fused": is_fused,
        "shuffle": shuffle,
    }


def has_one_answer(pipeline):
    """A sort may swap rows of one id."""
    steps = {name for name, *_ in pipeline["steps"]}
    return not ({"flat_map", "zip"} <= steps and steps & {"sort", "sort_by_two"})


SIMPLEST = 20
"""The first examples, which are left out: they have next to no data."""


def generate(count, number):
    """Distinct pipelines, the same for the same seed and version of hypothesis.

    A longer list starts with a shorter one, so a longer run uses the answers in the cache.
    """
    found = {}

    @seed(number)
    @settings(
        max_examples=count * 4 + 500,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(pipeline())
    def collect(each):
        # Hypothesis follows an example with near copies of it. Only the first of those is kept.
        kinds = [column["kind"] for column in each["columns"]]
        found.setdefault(repr([kinds[0], each["sink"], sorted(map(repr, each["steps"]))]), each)

    collect()
    return list(filter(has_one_answer, list(found.values())[SIMPLEST:]))[:count]
