"""Every preprocessor but TorchVisionPreprocessor, on a dataset and on one batch."""

import inspect

from .inputs import BLANK, FULL, blocks_of_rows, dataset, frame
from .registry import operation
from .views import attempt, contents

NUMBERS = ["count", "score"]


def make(kind, *arguments, **options):
    """Options that this release's class lacks are left out."""
    from ray.data import preprocessors

    cls = getattr(preprocessors, kind)
    known = inspect.signature(cls.__init__).parameters
    return cls(*arguments, **{name: value for name, value in options.items() if name in known})


def outcome(preprocessor, source):
    columns = ["text", *NUMBERS]
    data = dataset(source, *columns)
    preprocessor.fit(data)
    batch = frame(blocks_of_rows(source.partition("-")[2])[0])[columns]
    return {
        "dataset": attempt(lambda: contents(preprocessor.transform(data))),
        "batch": attempt(preprocessor.transform_batch, batch),
    }


def register(kind, sources, *arguments, quick=(), label="", **options):
    def apply(source):
        return outcome(make(kind, *arguments, **options), source)

    apply.__name__ = kind + label
    operation(*sources, quick=quick)(apply)


BOTH = ("arrow-full", "pandas-empty")
register("StandardScaler", (*BOTH, "arrow-blank"), NUMBERS, quick=["arrow-full"])
register("MinMaxScaler", BOTH, NUMBERS)
register("MaxAbsScaler", BOTH, NUMBERS)
register("RobustScaler", ["arrow-full"], ["count"])
register("Normalizer", BOTH, NUMBERS, quick=["arrow-full"])
register("PowerTransformer", BOTH, NUMBERS, 0.5, quick=["arrow-full"])
register("CustomKBinsDiscretizer", BOTH, NUMBERS, [-2, 1, 4, 10])
register("UniformKBinsDiscretizer", BOTH, NUMBERS, 3)
register("Concatenator", BOTH, include=NUMBERS, columns=NUMBERS)
register("FeatureHasher", ["pandas-full"], NUMBERS, 3, output_column="count")
register("SimpleImputer", ["arrow-gaps", *BLANK], NUMBERS, quick=["pandas-blank"])
register(
    "SimpleImputer",
    ["arrow-gaps", "pandas-blank"],
    ["text", "count"],
    "most_frequent",
    label="_most_frequent",
)
register("SimpleImputer", BLANK, ["text"], "constant", "?", label="_text", quick=["arrow-blank"])
register("SimpleImputer", ["pandas-gaps"], ["text", "count"], "constant", 0, label="_zero")
register("OrdinalEncoder", FULL, ["text", "count"])
register("OneHotEncoder", FULL, ["text", "count"], quick=["pandas-full"])
register("OneHotEncoder", ["pandas-gaps"], ["text"], label="_of_missing")
register("OneHotEncoder", ["pandas-full"], ["text"], label="_tie", max_categories={"text": 2})
register("LabelEncoder", ["arrow-full"], "text")
register("Categorizer", ("arrow-full", "pandas-gaps"), ["text"])
register("Tokenizer", ["arrow-full"], ["text"], quick=["arrow-full"])
register("HashingVectorizer", ["pandas-full"], ["text"], 3)


def words_or_none(text):
    return [] if text is None else text.split()


register("Tokenizer", ["arrow-gaps"], ["text"], words_or_none, label="_of_missing")
register("HashingVectorizer", ["arrow-gaps"], ["text"], 3, words_or_none, label="_of_missing")


@operation("full", "missing", "tie")
def count_words(case):
    import pandas as pd
    import ray.data

    texts = {"full": ["c b", "b a b", "c"], "missing": ["b a", None, "b"], "tie": ["b", "a"]}
    vectorizer = make("CountVectorizer", ["text"], *([words_or_none] if case == "missing" else []))
    data = ray.data.from_pandas(pd.DataFrame({"text": texts[case]}))
    return vectorizer.fit_transform(data).take_all()


@operation("Normalizer", "PowerTransformer")
def narrow_types(kind):
    import pandas as pd

    batch = pd.DataFrame({"a": [0, 3], "b": [2, 0], "c": [0, 0]})
    preprocessor = make(kind, ["a", "b", "c"], *([1] if kind == "PowerTransformer" else []))
    return preprocessor.transform_batch(batch.astype({"a": "int8", "b": "float32"}))


@operation("MultiHotEncoder", "OrdinalEncoder")
def encode_lists(kind):
    import pandas as pd
    import ray.data

    data = ray.data.from_pandas(pd.DataFrame({"tags": [["b", "a"], [], ["a", "a"]]}))
    return make(kind, ["tags"]).fit_transform(data).take_all()


@operation("pandas-full")
def decode_labels(source):
    encoder = make("LabelEncoder", "text")
    return encoder.inverse_transform(encoder.fit_transform(dataset(source, "text"))).take_all()


@operation("arrow-gaps", quick=True)
def chain(source):
    steps = [
        make("SimpleImputer", ["text"], "constant", "?"),
        make("SimpleImputer", NUMBERS),
        make("OrdinalEncoder", ["text"]),
        make("MinMaxScaler", ["text", "count"]),
        make("Concatenator", columns=["text", *NUMBERS]),
    ]
    return outcome(make("Chain", *steps), source)
