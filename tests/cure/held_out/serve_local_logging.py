"""Ray 2.41.0, thread 50082: local testing fails on a dictionary of log settings."""

from ray import serve


@serve.deployment
def hello():
    return "hello"


handle = serve.run(hello.bind(), _local_testing_mode=True, logging_config={"log_level": "ERROR"})
assert handle.remote().result() == "hello"
