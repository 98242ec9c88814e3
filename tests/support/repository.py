"""A real git repository of the made-up Ray."""

from tests.support import needs, toy
from tests.support.node import run


class Repository:
    """Laid out as Ray's is."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "-q")
        extra = {
            "doc/index.md": "x\n",
            "python/ray/tests/test_a.py": "x\n",
            "python/setup.py": "x\n",
        }
        outside = {"src/ray/raylet.cc": "x\n", "src/ray/protobuf/gcs.proto": "x\n", **extra}
        self.commit({**{self.place(path): text for path, text in toy.FILES.items()}, **outside})
        self.git("tag", "base")

    def place(self, path):
        return path if path.startswith(("dashboard/", "rllib/")) else f"python/ray/{path}"

    def git(self, *words):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        env = {"GIT_CONFIG_GLOBAL": "/dev/null"}
        return run([needs.program("git"), *identity, *words], cwd=self.folder, env=env).stdout

    def commit(self, files, message="Base"):
        toy.write(self.folder, files)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)
