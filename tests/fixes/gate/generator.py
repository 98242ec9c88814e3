"""Generate small Ray Data pipelines as plain data. on_ray/pipelines.py runs them."""

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

small = st.integers(-3, 9)
number = st.sampled_from([0.5, -2.25, 3.0, 1e-3])
text = st.sampled_from(["a", "b c", "", "é", "7"])
seconds = st.sampled_from([0, 86_400, 1_700_000_000])
struct = st.fixed_dictionaries({"n": small, "t": text})

VALUES = {
    "int": small,
    "large int": st.sampled_from([2**60 + 1, -(2**53) - 1, 1]),
    "float": number,
    "bool": st.booleans(),
    "text": text,
    "bytes": text,
    "category": text,
    "time": seconds,
    "zoned time": seconds,
    "date": seconds,
    "decimal": small,
    "pair": st.lists(small, min_size=2, max_size=2),
    "list of ints": st.lists(small, max_size=3),
    "list of texts": st.lists(text, max_size=2),
    "list of lists": st.lists(st.lists(number, max_size=2), max_size=2),
    "list of structs": st.lists(struct, max_size=2),
    "struct": struct,
    "tensor": st.lists(st.lists(number, min_size=2, max_size=2), min_size=2, max_size=2),
    "ragged tensor": st.lists(st.lists(number, min_size=2, max_size=2), min_size=1, max_size=3),
}
formats = st.sampled_from(["numpy", "pandas", "pyarrow"])
batch_sizes = st.sampled_from([1, 2, 100])
sources = st.sampled_from(["items", "pandas", "arrow", "parquet"])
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
]
# One of these may come last, since the order of the rows or the columns is open after it.
LAST = [
    call("sort", st.booleans()),
    call("shuffle"),
    call("map_groups", formats),
    call("count_groups"),
    call("preprocess", st.sampled_from(PREPROCESSORS)),
]
SINKS = [
    call("take_all"),
    call("iter_batches", formats, batch_sizes),
    call("to_pandas"),
    call("write_parquet"),
    call("write_parquet"),
    call("write_json"),
]


@st.composite
def column(draw, length):
    kind = draw(st.sampled_from(sorted(VALUES)))
    nulls = draw(st.sampled_from([VALUES[kind]] * 3 + [st.none() | VALUES[kind]] * 2))
    return {"kind": kind, "values": draw(st.lists(nulls, min_size=length, max_size=length))}


@st.composite
def pipeline(draw):
    sizes = draw(st.lists(st.sampled_from([1, 2, 2, 3, 3, 0]), min_size=1, max_size=3).filter(any))
    return {
        "blocks": sizes,
        "columns": draw(st.lists(column(sum(sizes)), min_size=1, max_size=2)),
        "sources": draw(st.lists(sources, min_size=1, max_size=2)),
        "steps": [
            *draw(st.lists(st.one_of(KEEPING_ORDER), max_size=3, unique_by=lambda step: step[0])),
            *draw(st.lists(st.one_of(LAST), max_size=1)),
        ],
        "sink": draw(st.one_of(SINKS)),
    }


def generate(count, number):
    """Distinct pipelines, the same for the same seed and version of hypothesis."""
    found = {}

    # Hypothesis follows an example with near copies of it, so only every fifth is kept.
    @seed(number)
    @settings(
        max_examples=count * 5 + 100,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(pipeline())
    def collect(each):
        found[repr(each)] = each

    collect()
    return list(found.values())[::-5][:count]
