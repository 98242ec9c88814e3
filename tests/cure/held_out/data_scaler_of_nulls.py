"""Ray 2.42.0, thread 51243: a column of nulls cannot be scaled."""

import pandas as pd
import ray
from ray.data.preprocessors import StandardScaler

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)
frame = pd.DataFrame({"a": [1.0, 3.0], "b": [None, None]})
scaled = StandardScaler(["a", "b"]).fit_transform(ray.data.from_pandas(frame)).to_pandas()
assert scaled["a"].tolist() == [-1, 1] and scaled["b"].isna().all()
