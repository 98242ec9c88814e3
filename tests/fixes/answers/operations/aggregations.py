"""Aggregations, over a whole dataset and by group."""

from importlib import import_module

from .inputs import BLANK, EMPTY, FULL, GAPS, dataset
from .registry import need, operation
from .views import attempt


def built_in():
    """The module with Count, Sum and the like. It was private from 2.32.0 to 2.42.1."""
    public = import_module("ray.data.aggregate")
    return public if hasattr(public, "Count") else import_module("ray.data._internal.aggregate")


def of_numbers(column, **options):
    kinds = ["Sum", "Min", "Max", "Mean", "Std", "AbsMax"]
    return [getattr(built_in(), kind)(column, **options) for kind in kinds]


def extremes(column, **options):
    return [built_in().Min(column, **options), built_in().Max(column, **options)]


def in_any_order(values):
    return sorted(values, key=str)


@operation(*EMPTY, *BLANK, quick=BLANK)
def aggregate_numbers(source):
    every = [built_in().Count(), *of_numbers("id"), *of_numbers("count", ignore_nulls=False)]
    return dataset(source).aggregate(*every, *of_numbers("score"))


@operation("pandas-full", *GAPS, "pandas-blank", quick=["pandas-full"])
def aggregate_text_and_times(source):
    data = dataset(source, "text", "time")
    return {column: attempt(data.aggregate, *extremes(column)) for column in ("text", "time")}


@operation("arrow-full", "pandas-gaps")
def other_aggregations(source):
    aggregate, data = built_in(), dataset(source, "score", "text")

    def apply(kind, column):
        return data.aggregate(getattr(aggregate, kind)(column))

    kinds = ["Quantile", "MissingValuePercentage", "ZeroPercentage", "AsList", "ValueCounter"]
    columns = ["score", "text", "score", "text", "text"]
    return {
        kind: attempt(apply, kind, column)
        for kind, column in zip(kinds, columns)
        if hasattr(aggregate, kind)
    }


@operation("pandas-full", *GAPS)
def unique(source):
    return in_any_order(dataset(source, "text").unique("text"))


@operation(*EMPTY, "pandas-blank", quick=EMPTY)
def group_by_text(source):
    groups = dataset(source).groupby("team")
    return groups.aggregate(built_in().Count(), *of_numbers("score")).take_all()


@operation(*FULL)
def group_by_several(source):
    return dataset(source).groupby(["count", "text"]).sum("id").take_all()


@operation(*FULL)
def group_by_time(source):
    return dataset(source, "id", "time").groupby("time").count().take_all()


@operation(*GAPS)
def group_by_missing(source):
    return dataset(source, "id", "text").groupby("text").sum("id").take_all()


@operation("pandas-blank")
def group_with_missing_text(source):
    from ray.data.aggregate import AggregateFn

    def add(seen, row):
        return f"{seen}{row['text']},"

    listed = AggregateFn(
        init=lambda _: "", accumulate_row=add, merge=lambda one, other: one + other, name="texts"
    )
    return dataset(source, "team", "text").groupby("team").aggregate(listed).take_all()


@operation(*GAPS, quick=["pandas-gaps"])
def map_groups(source):
    groups = dataset(source, "id", "team", "text").groupby("team")
    return groups.map_groups(lambda rows: rows.nlargest(2, "id"), batch_format="pandas").take_all()


@operation("pandas-gaps")
def group_by_hash(source):
    import ray.data

    strategy = need(need(ray.data.context, "ShuffleStrategy"), "HASH_SHUFFLE")
    data = dataset(source, "text", "id", "team")
    data.context.shuffle_strategy = strategy
    groups = data.groupby(["text", "team"], num_partitions=2)
    return sorted(groups.sum("id").take_all(), key=lambda row: (row["sum(id)"], row["team"]))
