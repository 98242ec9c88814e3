"""Build an application whose root and child have the same name."""

import builtins
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from unittest import mock


def decorator(*things, **_):
    return things[0] if things else decorator


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    file = Path(find_spec("ray").origin).parent / path
    if not file.exists():
        print(f"This Ray has no {path}.")
        sys.exit(20)
    module = sys.modules["loaded"] = ModuleType("loaded")
    module.__builtins__ = {**vars(builtins), "__import__": importer}
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


# The real modules take seconds to import.
FOREIGN = ("ray",)
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)


def application(name, *children):
    deployment = mock.MagicMock(func_or_class=object)

    def options(name=None, **_):
        deployment.name = name or deployment.name
        return deployment

    deployment.options = options
    app = mock.Mock(_ingress_request_router=None)
    app._bound_deployment.configure_mock(
        name=name, init_args=children, options=options, func_or_class=object
    )
    return app, deployment


stand_in.SERVE_LOGGER_NAME = "serve"
scanner = stand_in._PyObjScanner.return_value
scanner.find_nodes = lambda arguments: arguments[0]
scanner.replace_nodes.return_value = (), {}
stand_in.ASGIAppReplicaWrapper = type("Wrapper", (), {})
build = load("serve/_private/build_app.py").build_app
for child in ("Other", "Stage"):
    app, root = application("Stage", application(child)[0])
    built = build(app, name="app", make_deployment_handle=mock.Mock())
    if built.ingress_deployment_name != root.name:
        print(f"Requests go to the child {child}, and not to the root {root.name}.")
        sys.exit(10)
    assert len({deployment.name for deployment in built.deployments}) == 2
