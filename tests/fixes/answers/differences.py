"""Every difference that the comparison accepts, with its reason. docs/fixes.md lists them too.

Each function is given the release, the path of a part of an answer, and that part as it was then
and as it is now. It says whether its own difference is all that separates the two.
"""

import re

from raypatch.node.catalog.releases import release_number

NAN = "<float nan>"
NO_ANSWER = "no answer in time"


def text_in_a_frame(release, path, then, now):
    """pandas 3 gives text the type `str`, in which a missing value is NaN. It was `object`, with
    None. Only a pandas frame may show this: rows, NumPy batches and files may not."""
    if not (isinstance(then, dict) and isinstance(now, dict) and now.get("pandas") == "str"):
        return False
    as_then = [None if value == NAN else value for value in now["values"]]
    return then == {"pandas": "object", "values": as_then}


def text_in_a_schema(release, path, then, now):
    """That type shows as `string` in `Dataset.schema()`, where `object` showed as itself."""
    return "/schema/" in path and then in ("None", "<class 'object'>") and now == "string"


def text_in_arrow(release, path, then, now):
    """From 2.55.0, stock runs with pandas 3 and gives its text to Arrow as `large_string`."""
    return (
        release_number(release) >= release_number("2.55.0")
        and (path.endswith("/arrow") or "/schema/" in path)
        and then == str(now).replace("large_string", "string")
    )


def numbers_in_place_of_text(release, path, then, now):
    """Numbers that `add_column` wrote over text stayed in its `object` column. `str` cannot hold
    them, so they get their own type."""
    return path == "replace_columns:arrow-full/batch/0/text/numpy" and (then, now) == (
        "object",
        "int64",
    )


def extremes_of_missing_text(release, path, then, now):
    """`min` and `max` failed on pandas text with missing values. `str` passes over those."""
    largest = {"pandas-gaps": "d", "pandas-blank": "b a"}
    return any(
        path == f"aggregate_text_and_times:{source}/text"
        and "error" in then
        and now == {"min(text)": "a", "max(text)": text}
        for source, text in largest.items()
    )


def extremes_beside_missing_times(release, path, then, now):
    """Stock 2.43.0 failed on a block of missing times, which `data-missing-marks` cures. These are
    the other releases' answers."""
    extremes = {
        "min(time)": "<time 2020-01-07T02:00:00>",
        "max(time)": "<time 2020-01-09T00:00:00>",
    }
    is_times = (release, path) == ("2.43.0", "aggregate_text_and_times:pandas-blank/time")
    return is_times and "error" in then and now == extremes


def text_that_was_nan(release, path, then, now):
    """An `object` column told None from NaN, which pandas puts in for an absent key. `str` has one
    missing value, and Ray gives it as None."""
    return path.startswith("json_lines/lines/") and "/time" in path and (then, now) == (NAN, None)


def unit_of_time(release, path, then, now):
    """pandas 3 keeps Python's times and durations in microseconds. It made them nanoseconds."""
    return path.startswith("rarer_types:pandas/") and str(then).replace("[ns", "[us") == now


def times_in_json(release, path, then, now):
    """`write_json` leaves times to pandas, which documents milliseconds. pandas 2 wrote seconds for
    a column that is kept in microseconds."""
    if not path.startswith("json:arrow-"):
        return False
    if path.endswith("/time"):
        return isinstance(then, int) and then * 1000 == now
    return isinstance(then, str) and re.sub(r'("time":\d+)', r"\g<1>000", then) == now


def nullable_integers(release, path, then, now):
    """From pandas 2.2, an `Int64` column with a missing value becomes floats in NumPy."""
    return (
        path == "rarer_types:pandas/numpy/0/nullable"
        and then == {"numpy": "object", "values": [1, "<NAType <NA>>"]}
        and now == {"numpy": "float64", "values": ["<float 1>", NAN]}
    )


def width_of_categories(release, path, then, now):
    """PyArrow's Parquet reader keeps the width of a dictionary's indices. It made them int32."""
    return path.startswith("parquet_categories/") and str(then).replace("int32", "int8") == now


def order_of_fields(release, path, then, now):
    """From 24, PyArrow keeps the order of a dict's keys as it makes a struct. It sorted them."""
    if path == "other_aggregations:arrow-full/ValueCounter/value_counter(text)":
        return isinstance(now, dict) and repr(then) == repr(dict(sorted(now.items())))
    return path == "struct_fields" and (then, now) == (["a", "b"], ["b", "a"])


def tensors_on_wrong_rows(release, path, then, now):
    """Here stock was wrong. It joined two frames whose labels repeat, and `to_pandas` then gave the
    first one's tensors twice. data-row-order and data-pandas3 each cure that."""
    return (
        release_number("2.24.0") <= release_number(release) <= release_number("2.32.0")
        and path == "consume_tensors:pandas-fixed/to_pandas/columns/1/1/values"
        and then == now[:2] * 2
    )


def missing_keys(release, path, then, now):
    """Stock could not compare None with text. data-missing-keys puts it last."""
    operations = ("sort_by_missing:", "group_by_missing:", "unique:")
    if not (path.startswith(operations) and "'<' not supported" in str(then)):
        return False
    if not (isinstance(now, list) and list(then) == ["error"]):
        return False
    keys = [each["text"] if isinstance(each, dict) else each for each in now]
    text = sorted(filter(None, keys))
    is_ordered = keys[: len(text)] in (text, text[::-1]) or path.startswith("unique:")
    return is_ordered and set(keys) == {None, "a", "b a", "d"}


def missing_keys_that_hung(release, path, then, now):
    """Stock 2.40.0 never ends this `groupby`. These are the groups of the releases that do."""
    sums = {"a": 2, "b a": 3, "d": 5, None: 5}
    is_hang = (release, path, then) == ("2.40.0", "group_by_missing:pandas-gaps", NO_ANSWER)
    return is_hang and now == [{"text": text, "sum(id)": total} for text, total in sums.items()]


def times_that_were_pickled(release, path, then, now):
    """Stock pickled a column of times that has a None. data-missing-marks keeps its type."""
    pairs = [
        ("object", "datetime64[us]"),
        ("python_object()", "datetime64[us]"),
        ("python_object()", "timestamp[us][pyarrow]"),
        (None, "<time NaT>"),
        (None, "<NAType <NA>>"),
        ("extension<ray.data.arrow_pickled_object<ArrowPythonObjectType>>", "timestamp[us]"),
    ]
    is_times = re.match(r"rarer_types:items/.*(/time|/1/1)/", path + "/")
    return bool(is_times) and (then, now) in pairs


def lists_that_were_pickled(release, path, then, now):
    """So it did with lists beside pandas' NA. They are now a column of lists, with a null."""
    is_null = (then, now) == ("<NAType <NA>>", None)
    is_list = now == {"numpy": "object", "values": then}
    return path.startswith("Tokenizer_of_missing:arrow-gaps/dataset/") and (is_null or is_list)


def median_beside_nan(release, path, then, now):
    """Stock sorted NaN among the values. data-nan-aggregates gives that of 0.25, 0.5, 2 and 8.5."""
    is_median = path == "other_aggregations:pandas-gaps/Quantile/quantile(score)"
    return is_median and now == "<float 1.25>"


def category_beyond_the_limit(release, path, then, now):
    """Stock kept three categories under a limit of two. data-max-categories drops the third."""
    return (
        release_number("2.51.0") <= release_number(release) <= release_number("2.54.1")
        and path.startswith("OneHotEncoder_tie:")
        and then in ([0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1])
        and repr(now) == repr(then[:2])
    )


DIFFERENCES = [
    text_in_a_frame,
    text_in_a_schema,
    text_in_arrow,
    numbers_in_place_of_text,
    extremes_of_missing_text,
    extremes_beside_missing_times,
    text_that_was_nan,
    unit_of_time,
    times_in_json,
    nullable_integers,
    width_of_categories,
    order_of_fields,
    tensors_on_wrong_rows,
    missing_keys,
    missing_keys_that_hung,
    times_that_were_pickled,
    lists_that_were_pickled,
    median_beside_nan,
    category_beyond_the_limit,
]
