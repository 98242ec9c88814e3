"""Rotate the service account token, and see which one a stand-in for Kubernetes is sent."""

import datetime
import io
import sys
from unittest import mock

try:
    import requests
    from ray.autoscaler._private.kuberay import autoscaling_config, node_provider
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

token = "old"
calls = []


def kubernetes(session, method, url, **options):
    calls.append(options)
    return mock.Mock(status_code=200)


requests.Session.request = kubernetes  # Nothing is sent.
node_provider.open = lambda *_: io.StringIO(token)  # The real token is never read.

config = autoscaling_config._generate_provider_config("space")
provider = node_provider.KubeRayNodeProvider(config, "cluster")
producer = autoscaling_config.AutoscalingConfigProducer("cluster", "space")


def tokens_sent():
    calls.clear()
    provider._get("pods")
    provider._patch("rayclusters/cluster", [])
    producer._fetch_ray_cr_from_k8s_with_retries()
    assert len(calls) == 3, calls
    return {call["headers"].get("Authorization") for call in calls}


assert tokens_sent() == {"Bearer old"}
token = "new"
# An hour passes, since Ray may keep a token for a short while.
node_provider.datetime = clock = mock.Mock(wraps=datetime)
clock.datetime.now.return_value = datetime.datetime.now() + datetime.timedelta(hours=1)
sent = tokens_sent()
if "Bearer old" in sent:
    print("The autoscaler still sent its old token an hour after the token rotated.")
    sys.exit(10)
assert sent == {"Bearer new"}, sent
