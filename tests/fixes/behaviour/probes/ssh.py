"""Run Ray's SSH command runner and node updater against the sandbox's sshd."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

from ray.autoscaler._private.command_runner import SSHCommandRunner
from ray.autoscaler._private.updater import NodeUpdater

key, log = sys.argv[1], Path(sys.argv[2])
auth = {"ssh_user": "node", "ssh_private_key": key}
provider = mock.Mock()
provider.external_ip.return_value = "127.0.0.1"
provider.is_terminated.return_value = False
provider.node_tags.return_value = {}


def logins():
    return log.read_text().count("Accepted publickey")


def new_runner():
    return SSHCommandRunner("", "0", provider, auth, os.urandom(8).hex(), subprocess, False)


runner = new_runner()
options = runner.ssh_options.to_ssh_options_list()
settings = subprocess.check_output(["ssh", "-G", *options, "127.0.0.1"], text=True).splitlines()
found = {"persist": dict(line.split(None, 1) for line in settings)["controlpersist"]}
runner.run("true")
time.sleep(13)
runner.run("true")
found["logins for two commands"] = logins()

# The initialization command takes no time, so the first login is still open on stock too.
second = provider.get_command_runner.return_value = new_runner()
join = ["echo docker:x:999:node >> /etc/group"]
report = ["id -Gn > groups", "true"]
NodeUpdater("0", {}, provider, auth, "probe", {}, join, report, [], "new", None, False).do_update()
found["groups"] = Path("groups").read_text().split()
found["logins for set-up"] = logins() - found["logins for two commands"]
second.run("true", port_forward=(8265, 8265))
with socket.socket() as client:
    found["port is held"] = client.connect_ex(("127.0.0.1", 8265)) == 0
for each in (runner, second):
    shutil.rmtree(each.ssh_control_path)
Path("found.json").write_text(json.dumps(found))
