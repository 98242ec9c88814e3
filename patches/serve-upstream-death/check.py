"""Route a request whose argument was to come from a replica that died."""

import asyncio
import builtins
import inspect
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
FOREIGN = ("ray", "colorama", "setproctitle", "starlette", "grpc")
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)
stand_in.SERVE_LOGGER_NAME = "serve"
errors = load("exceptions.py")
for name in ("ActorDiedError", "ActorUnavailableError", "RayError", "RayTaskError"):
    setattr(stand_in, name, getattr(errors, name, None))
module = load("serve/_private/router.py")
Router = getattr(module, "AsyncioRouter", None) or module.Router
send = getattr(Router, "route_and_send_request", None) or getattr(
    Router, "schedule_and_send_request", None
)
if not send or not hasattr(module, "ActorDiedError"):
    print("This Ray's router does not drop dead replicas.")
    sys.exit(20)


class Retried(Exception):
    pass


def death(actor):
    error = errors.ActorDiedError()
    error.actor_id = actor
    return error


def route(error, resolved=True):
    """Return the error that the caller gets, and whether the replica was dropped."""
    fail = mock.AsyncMock(side_effect=[error, Retried])
    replica = mock.Mock(is_cross_language=False, send_request=fail)
    replica.send_request_with_rejection = fail
    replica.try_send_request.return_value.get_rejection_response = fail
    replica.actor_id.hex.return_value = "own"
    chooser = mock.MagicMock()
    choose = mock.AsyncMock(return_value=replica)
    chooser.choose_replica_for_request = chooser._choose_replica_for_request = choose

    class Bare(Router):
        request_router = _replica_scheduler = chooser
        _request_router_initialized = mock.AsyncMock()
        _resolve_request_arguments = fail

        def __init__(self):
            pass

        def __getattr__(self, _):
            return mock.MagicMock()

    others = ["response"] * ("response_id" in inspect.signature(send).parameters)
    try:
        asyncio.run(send(Bare(), mock.MagicMock(resolved=resolved), *others))
    except (errors.RayError, Retried, stand_in.RayServeException) as raised:
        return raised, chooser.on_replica_actor_died.called
    raise AssertionError("The request did not fail.")


stand_in.RayServeException = module.RayServeException = type("ServeError", (Exception,), {})
reported = errors.RayTaskError("call", "", death("other"), "title", 1, "127.0.0.1")
for is_resolved in (True, False):
    got, dropped = route(reported.as_instanceof_cause(), is_resolved)
    if dropped or isinstance(got, Retried):
        print("The death of one deployment's replica is taken for that of the next one's.")
        sys.exit(10)
assert route(death("own"))[1], "A dead replica stays in use."
