"""Let Ray generate a token in an empty home folder, and look at the file's mode."""

import os
import sys
from pathlib import Path

import ray

if not hasattr(ray._raylet, "AuthenticationTokenLoader"):
    sys.exit(20)  # This Ray has no tokens of its own.

from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled

for name in ("RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH", "RAY_ENABLE_K8S_TOKEN_AUTH"):
    os.environ.pop(name, None)
os.environ.update(RAY_AUTH_MODE="token", HOME=os.getcwd())
ray._raylet.Config.initialize("")  # it read the variables on import
ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
os.umask(0o022)
ensure_token_if_auth_enabled(create_token_if_missing=True)

token = Path(".ray/auth_token")
assert token.read_text()
mode = token.stat().st_mode & 0o777
if mode & 0o077:
    print(f"Ray saved its token with mode {mode:o}, so other users can read it.")
    sys.exit(10)
