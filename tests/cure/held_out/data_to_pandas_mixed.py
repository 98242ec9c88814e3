"""Ray 2.33.0, thread 48583: pandas and Arrow blocks cannot become one frame."""

import pandas as pd
import pyarrow as pa
import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)
arrow = ray.data.from_arrow(pa.table({"a": [0]}))
frame = arrow.union(ray.data.from_pandas(pd.DataFrame({"a": [1]}))).to_pandas()
assert sorted(frame["a"]) == [0, 1]
