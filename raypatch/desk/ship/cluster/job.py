"""The dashboard route: upload one package, run one job with it, and read the outcome in its log."""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
import time
import zipfile
from collections.abc import Callable
from http import HTTPStatus

from raypatch.desk.ship.cluster.address import DashboardUrl
from raypatch.desk.ship.cluster.dashboard import Dashboard, DashboardError
from raypatch.errors import RefusedError
from raypatch.node.cluster.job_log import outcome_in, progress_in
from raypatch.node.cluster.job_main import BUNDLE_FILE, ORDER_FILE
from raypatch.node.cluster.rollout import ClusterResult, Order, Progress

_ENDED = ("SUCCEEDED", "FAILED", "STOPPED")
_POLL_SECONDS = 0.3
_REMOVAL_SECONDS = 20
# From this release, Ray lists a job again, as failed, if it was deleted before Ray's monitor of it
# saw its supervisor exit. The monitor needs two rounds of a second for that.
_RELISTS_FROM, _MONITOR_SECONDS = (2, 50), 2.5
# `python` on the job's PATH may be any. The raylet is among the job's ancestors, and its command
# line has the Python of its workers, in double quotes if there is a space in it.
_START = r"""
pid=$PPID flag=--python_worker_command= python=
while [ -z "$python" ] && [ "${pid:-0}" -gt 0 ]; do
    if [ -r "/proc/$pid/stat" ]; then
        words=$(tr '\0' ' ' <"/proc/$pid/cmdline")
        read -r stat <"/proc/$pid/stat"
        pid=${stat##*) ? }
        pid=${pid%% *}
    else
        words=$(ps -ww -o args= -p "$pid")
        pid=$(ps -o ppid= -p "$pid" | tr -d ' ')
    fi
    case $words in
        *"$flag"\"*) python=${words#*"$flag"\"} && python=${python%%\"*} ;;
        *"$flag"*) python=${words#*"$flag"} && python=${python%% *} ;;
    esac
done
exec "${python:?no raylet was found among the ancestors of this job}" -S -c 'import sys
sys.path.insert(0, sys.argv[1])
from raypatch.node.cluster.job_main import main
main()' "$PWD/$1"
"""


def run_as_job(
    url: DashboardUrl,
    bundle: bytes,
    order: Order,
    progress: Progress,
    warn: Callable[[str], None],
) -> ClusterResult:
    dashboard = Dashboard(url, order.seconds)
    version = dashboard.fields("/api/version", "ray_version")["ray_version"]
    relists = tuple(map(int, re.findall(r"[0-9]{1,9}", version)[:2])) >= _RELISTS_FROM
    job = _Job(dashboard, _upload(dashboard, _package(bundle, order)), order)
    try:
        job.submit()
        return job.wait(progress)
    except RefusedError as error:
        if order.may_write and job.may_exist:
            error.hint += " Some nodes may have been changed; `cluster status` shows which."
        raise
    finally:
        progress("", 0, 0)
        try:
            job.remove(_MONITOR_SECONDS if relists else 0)
        except DashboardError as error:
            warn(f"the job {job.name} may be left on the cluster. {error.message}")


def _package(bundle: bytes, order: Order) -> bytes:
    """The same for the same command, so that the cluster stores it once."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(BUNDLE_FILE), bundle)
        archive.writestr(zipfile.ZipInfo(ORDER_FILE), json.dumps(order._asdict()))
        archive.writestr(zipfile.ZipInfo("start.sh"), _START)
    return buffer.getvalue()


def _upload(dashboard: Dashboard, package: bytes) -> str:
    name = f"_ray_pkg_{hashlib.sha256(package).hexdigest()[:40]}.zip"
    try:
        # Asking also makes Ray keep the package for ten minutes, and then drop it if it is unused.
        dashboard.request("GET", f"/api/packages/gcs/{name}")
    except DashboardError as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
        dashboard.request("PUT", f"/api/packages/gcs/{name}", package)
    return f"gcs://{name}"


class _Job:
    def __init__(self, dashboard: Dashboard, package_uri: str, order: Order) -> None:
        self._dashboard, self._package_uri, self._order = dashboard, package_uri, order
        # We name it, so that we can remove it even if the answer to its submission is lost.
        self.name = f"raypatch-{order.action}-{os.urandom(8).hex()}"
        self._path = f"/api/jobs/{self.name}"
        self.may_exist = True
        self._is_submitting = True

    def submit(self) -> None:
        document = {"submission_id": self.name, "runtime_env": {"working_dir": self._package_uri}}
        document["entrypoint"] = f"exec /bin/sh start.sh {BUNDLE_FILE}"
        try:
            self._dashboard.fields("/api/jobs/", "submission_id", document=document)
        except DashboardError as error:
            self.may_exist = not 0 < error.status < HTTPStatus.INTERNAL_SERVER_ERROR
            self._is_submitting = not error.status
            raise
        self._is_submitting = False

    def wait(self, progress: Progress) -> ClusterResult:
        """The job limits its own steps. The deadline here moves only while it shows life."""
        dashboard, seconds, beats = self._dashboard, self._order.seconds, 0
        while True:
            try:
                # In this order, so that the log of a job that has ended is complete.
                details = dashboard.fields(self._path, "status")
                log = dashboard.fields(f"{self._path}/logs", "logs")["logs"]
            except DashboardError as error:
                if not error.may_pass or dashboard.seconds_left < 3 * _POLL_SECONDS:
                    raise
            else:
                if outcome := outcome_in(log):
                    return outcome
                if details["status"] in _ENDED:
                    raise self._ended(details["status"], str(details.get("message") or log))
                steps = progress_in(log)
                if len(steps) > beats:
                    beats = len(steps)
                    dashboard.allow(seconds)
                    progress(*steps[-1])
                elif dashboard.seconds_left < 3 * _POLL_SECONDS:
                    what = "has been silent for" if beats else "did not start within"
                    raise RefusedError(
                        f"The job at {dashboard.url.shown} {what} {seconds:g} s.",
                        "Check that the head node can run jobs, or give a longer --timeout.",
                    )
            time.sleep(_POLL_SECONDS)

    def remove(self, pause: float) -> None:
        """Ray deletes only a job that has ended. `pause` is the time that its monitor gets."""
        dashboard, is_stopping = self._dashboard, False
        dashboard.allow(min(self._order.seconds, _REMOVAL_SECONDS))
        while self.may_exist:
            try:
                if dashboard.fields(self._path, "status")["status"] in _ENDED:
                    time.sleep(min(pause, dashboard.seconds_left / 4))
                    dashboard.request("DELETE", self._path)
                    if not pause:
                        return
                    # On a busy head the monitor may be later still, so look once more.
                    time.sleep(min(pause, dashboard.seconds_left / 4))
                    is_stopping = True
                self._is_submitting = False
                if not is_stopping:
                    # False while Ray has yet to make the job's supervisor.
                    answer = dashboard.fields(f"{self._path}/stop", document={})
                    is_stopping = bool(answer.get("stopped"))
            except DashboardError as error:
                is_absent = error.status == HTTPStatus.NOT_FOUND
                if is_absent and not self._is_submitting:
                    return
                # A submission that we gave up on may still arrive.
                if not (is_absent or error.may_pass) or dashboard.seconds_left < 3 * _POLL_SECONDS:
                    raise
            time.sleep(_POLL_SECONDS)

    def _ended(self, status: str, message: str) -> RefusedError:
        dashboard = self._dashboard
        # Ray's own first line is buffered, and may come after the cause.
        message = re.sub(r"Running entrypoint for job .*|raypatch-progress .*", "", message)
        return RefusedError(
            f"The job at {dashboard.url.shown} ended as {status}, with no outcome: "
            f"{dashboard.quoted(message) or 'its log is empty'}.",
            f"See job-driver-{self.name}.log in the head node's log folder.",
        )
