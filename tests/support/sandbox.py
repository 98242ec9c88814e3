"""Network, process and mount namespaces of a test's own: nothing gets out or outlives it."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import needs
from tests.support.node import run

QUIET_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or Ray probes a public address to learn its own
    "TPU_VISIBLE_CHIPS": "",  # or it asks a metadata server
    "GRPC_DNS_RESOLVER": "native",
    "RAY_AUTH_TOKEN": "0" * 64,  # the latest releases start no cluster without one
}
ADDRESS = "127.0.0.1:6379"
_NODE = ["--block", "--node-ip-address=127.0.0.1", "--object-store-memory=100000000"]
# `ray start --address` refuses to run while the probe is off, so it gets a harmless one.
_JOIN = """
import os, ray._private.services as services
services.node_ip_address_from_perspective = lambda *_: "127.0.0.1"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
from ray.scripts.scripts import main
main()
"""
# The same, for a `ray` command that someone else's script calls.
_RAY_COMMAND = f"""
import os, sys
if sys.argv[1] == "start":
    joins = "--head" not in sys.argv
    base = 21500 if joins else 21000
    sys.argv += [*{_NODE[1:]}, f"--min-worker-port={{base}}", f"--max-worker-port={{base + 499}}"]
    if joins:
        # Two nodes that start at once in one folder would choose the same names.
        for name in ("raylet", "plasma-store"):
            sys.argv.append(f"--{{name}}-socket-name={{os.environ['RAY_TMPDIR']}}/{{name}}")
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "1"
{_JOIN}"""


def confine_ray_command(node):
    """Let a plain `ray start` in a sandbox start a small head, and one worker, on loopback."""
    (node.folder / "bin" / "ray").write_text(f"#!{node.python}{_RAY_COMMAND}")


def without_network(words):
    """For a command that is started by one which needs the package index."""
    as_root = [] if os.geteuid() == 0 else ["-r"]
    script = f'{needs.program("ip")} link set lo up && exec "$@"'
    return [needs.program("unshare"), *as_root, "-n", "sh", "-c", script, "-", *words]


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


class Sandbox:
    def __enter__(self):
        as_root = [] if os.geteuid() == 0 else ["-r"]
        unshare = [needs.program("unshare"), *as_root, "-n", "-p", "-f", "--mount-proc"]
        # A shell as process 1 reaps orphans. It ends when its stdin closes, should we be killed.
        no_dns = "mount --bind /dev/null /etc/resolv.conf"
        init = f"{no_dns}; {needs.program('ip')} link set lo up && echo up && cat; exit"
        self._holder = subprocess.Popen(
            [*unshare, "--kill-child", "bash", "-c", init],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if not self._holder.stdout.readline():
            needs.missing("a kernel that allows namespaces")
        pid = self._holder.pid
        init_pid = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
        user = ["-U", "--preserve-credentials"] if as_root else []
        self._enter = [needs.program("nsenter"), "-t", init_pid, *user, "-n", "-p", "-m"]
        self.folder = Path(tempfile.mkdtemp(prefix="rp", dir="/tmp"))  # socket paths must be short
        # Without this file, Ray 2.48 and later ask three clouds' metadata servers where they are.
        (self.folder / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
        self.env = {
            **QUIET_RAY,
            "RAY_TMPDIR": self.folder,
            "TMPDIR": self.folder,
            "HOME": self.folder,
        }
        self._started = []
        return self

    def __exit__(self, *_):
        self._holder.kill()
        self._holder.communicate()
        for process in self._started:
            process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def command(self, words, env=(), cwd=None):
        merged = {**self.env, **dict(env)}
        settings = [f"{name}={value}" for name, value in merged.items()]
        return [
            *self._enter,
            f"--wd={cwd or self.folder}",
            "/usr/bin/env",
            *settings,
            *map(str, words),
        ]

    def run(self, words, *, env=(), cwd=None, **settings):
        return run(self.command(words, env, cwd), **settings)

    def shrink_tmp(self, kibibytes, keeping):
        """Make /tmp a small disk. The folders in it that a test needs stay on the large one."""
        small = self.folder / "tmp"
        small.mkdir()
        self.run(["mount", "-t", "tmpfs", "-o", f"size={kibibytes}k", "none", small])
        needed = [Path(each) for each in (keeping, self.folder, sys.prefix, __file__)]
        for name in {path.parts[2] for path in needed if path.parts[1] == "tmp"}:
            self.run(["mkdir", small / name])
            self.run(["mount", "--bind", f"/tmp/{name}", small / name])
        self.run(["mount", "--rbind", small, "/tmp"])

    def start(self, words, env=()):
        """Leave a program running. Gives its log, and its process id inside the sandbox."""
        log = self.folder / f"{len(self._started)}.log"
        script = f"echo $$ > {log}.pid; exec {shlex.join(map(str, words))} > {log} 2>&1"
        command = self.command(["setsid", "sh", "-c", script], env)
        self._started.append(subprocess.Popen(command, stdin=subprocess.DEVNULL))
        pid = Path(f"{log}.pid")
        return log, int(wait_for(lambda: pid.exists() and pid.read_text(), "a process id"))

    def start_head(self, node, *options, dashboard=False, prefix=()):
        """With `dashboard` None, Ray goes on even if its dashboard needs over 20 s to start."""
        ray = [*prefix, node.folder / "bin" / "ray", "start", "--head", "--disable-usage-stats"]
        if dashboard is not None:
            ray.append(f"--include-dashboard={dashboard}")
        return self._start_ray([*ray, *options], node, {})

    def start_worker(self, node, *options):
        ray = [node.python, "-c", _JOIN, "start", f"--address={ADDRESS}", *options]
        return self._start_ray(ray, node, {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"})

    def _start_ray(self, words, node, env):
        base = 20000 + 500 * len(self._started)
        ports = [f"--min-worker-port={base + 1}", f"--max-worker-port={base + 499}"]
        words = [*words, *_NODE, *ports, f"--dashboard-agent-listen-port={base}"]
        path = f"{node.folder}/bin:{os.environ['PATH']}"
        log, pid = self.start(words, {**env, "PATH": path})
        process = self._started[-1]

        def is_up():
            text = log.read_text(errors="replace") if log.exists() else ""
            assert process.poll() is None, text
            return "Ray runtime started" in text

        wait_for(is_up, "Ray to start")
        return pid

    def start_sshd(self, uid):
        """A real sshd on loopback, which lets "node" in by a new key. Gives that and its log."""
        needs.root()
        key, host_key = self.folder / "key", self.folder / "host_key"
        for path in (key, host_key):
            run([needs.program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path])
        environment = " ".join(f'"{name}={value}"' for name, value in self.env.items())
        config = self.folder / "sshd_config"
        config.write_text(
            f"ListenAddress 127.0.0.1\nHostKey {host_key}\nAuthorizedKeysFile {key}.pub\n"
            f"StrictModes no\nUsePAM no\nPidFile none\nSetEnv {environment}\n"
        )
        # Private copies of the accounts. "node" has this folder as its home, and may join groups.
        (self.folder / "passwd").write_text(
            f"root:*:0:0::{self.folder}:/bin/bash\nnode:*:{uid}:0::{self.folder}:/bin/bash\n"
            "sshd:*:101:65534::/run/sshd:/bin/false\n"
        )
        (self.folder / "group").write_text("root:x:0:\ntty:x:5:\nnogroup:x:65534:\n")
        (self.folder / "group").chmod(0o666)
        self.folder.chmod(0o777)
        for name in ("passwd", "group"):
            self.run(["mount", "--bind", self.folder / name, f"/etc/{name}"])
        self.run(["sh", "-c", "mount -t tmpfs none /run && mkdir /run/sshd"])
        log, _ = self.start([needs.program("sshd"), "-D", "-e", "-f", config])
        wait_for(lambda: log.exists() and "listening" in log.read_text(), "sshd")
        return key, log

    def start_slurm(self):
        """A real Slurm with one node. Its commands find it through the sandbox's environment."""
        needs.root()
        folder, socket = self.folder, self.folder / "munge.socket"
        # Slurm resolves addresses with AI_ADDRCONFIG, which finds none if there is only 127.0.0.1.
        self.run([needs.program("ip"), "address", "add", "127.0.0.2/8", "dev", "lo"])
        key = folder / "munge.key"
        key.write_bytes(os.urandom(128))
        key.chmod(0o600)
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        self.start([needs.program("munged"), "--foreground", "--force", "-S", socket, *files])
        wait_for(socket.exists, "munged")
        self.env["SLURM_CONF"] = folder / "slurm.conf"
        self.env["SLURM_CONF"].write_text(
            f"ClusterName=test\nSlurmctldHost={os.uname().nodename.partition('.')[0]}(127.0.0.1)\n"
            f"SlurmUser=root\nAuthInfo=socket={socket}\nMailProg=/bin/true\nMpiDefault=none\n"
            f"StateSaveLocation={folder}/state\nSlurmdSpoolDir={folder}/spool\n"
            f"SlurmctldPidFile={folder}/slurmctld.pid\nSlurmdPidFile={folder}/slurmd.pid\n"
            # The control groups are the machine's, so Slurm must keep out of them.
            "ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\n"
            "SlurmdParameters=config_overrides\nKillWait=5\n"
            "NodeName=localhost NodeAddr=127.0.0.1 CPUs=2\n"
            "PartitionName=all Nodes=ALL Default=YES\n"
        )
        (folder / "spool").mkdir()
        self.start([needs.program("slurmctld"), "-D"])
        self.start([needs.program("slurmd"), "-D", "-N", "localhost"])
        state = [needs.program("sinfo"), "--noheader", "--format=%T"]
        wait_for(lambda: self.run(state, code=None).stdout == "idle\n", "Slurm's node")
