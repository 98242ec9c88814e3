"""Deploy a config again with an option left out, and see which values it starts from."""

import sys
from unittest import mock

try:
    from ray.serve._private import application_state as module
    from ray.serve.schema import ServeApplicationSchema
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

deploy = getattr(module.ApplicationState, "apply_app_config", None)
deploy = deploy or module.ApplicationState.deploy_config
mock.patch.object(module, "ray").start()


def config(**options):
    return ServeApplicationSchema(import_path="a:b", deployments=[{"name": "c", **options}])


def after(new):
    """Whether it changes the deployments of the old config, and whether it builds new ones."""
    state, old = mock.MagicMock(), config(num_replicas=3)
    target = state._target_state
    target.config, target.code_version = old, module.get_app_code_version(old)
    override = mock.patch.object(module, "override_deployment_info").start()
    build = mock.patch.object(module, "build_serve_application").start()
    deploy(state, new, None, None, 0)
    assert override.called or build.options.called
    return override.called and target.deployment_infos in override.call_args.args, build.mock_calls


if after(config())[0]:
    print("A config without num_replicas keeps the value that the one before it gave.")
    sys.exit(10)
assert not after(config(num_replicas=2, user_config={}))[1]
