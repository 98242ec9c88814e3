"""Ray 2.44.1, thread 51794: a new column is NaN if its index differs."""

import pandas as pd
import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)
rows = ray.data.from_pandas(pd.DataFrame({"a": [1, 2]}, index=[5, 6]))
added = rows.add_column("b", lambda frame: pd.Series([7] * len(frame)))
assert [row["b"] for row in added.take_all()] == [7, 7]
