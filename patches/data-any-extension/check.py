"""See which extensions read_parquet asks for when it is told to take every file."""

import sys
from contextlib import suppress
from pathlib import Path
from unittest import mock

try:
    from ray.data import DataContext, read_api
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(read_api, "_read_datasource_v2"):
    print("This Ray has no second generation of readers.")
    sys.exit(20)

DataContext.get_current().use_datasource_v2 = True
mock.patch("ray.init", None).start()


def extensions(**options):
    with mock.patch.object(read_api, "_read_datasource_v2") as read:
        read_api.read_parquet(str(Path.cwd()), **options)
    return read.call_args.args[0].file_extensions


if extensions(file_extensions=None) is not None:
    print("With file_extensions=None, read_parquet still chooses files by extension.")
    sys.exit(10)
assert "parquet" in extensions()
assert extensions(file_extensions=["pq"]) == ["pq"]

# A file that is not Parquet still does not fail the read.
Path("data").write_bytes(b"PAR1")
Path("notes").write_text("text")
mock.patch.object(read_api, "_resolve_read_remote_args").start()
for package in ("listing", "common"):
    with suppress(ImportError, AttributeError):
        name = f"ray.data._internal.datasource_v2.{package}.listing_utils.sample_files"
        sample = mock.patch(name, side_effect=InterruptedError).start()
with suppress(InterruptedError):
    read_api.read_parquet(str(Path.cwd()), file_extensions=None)
pruners = sample.call_args.args[3]
for name in ("data", "notes"):
    is_read = all(each.should_include(str(Path(name).resolve())) for each in pruners)
    # Ray's own cure takes every file, and then fails on one that is not Parquet.
    assert is_read == (name == "data" or not hasattr(read_api, "_only_parquet")), name
