"""Format as JSON some records that no other handler has seen, as in Serve's access log."""

import json
import logging
import sys

try:
    from ray.serve._private import logging_utils
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(logging_utils, "ServeJSONFormatter"):
    sys.exit(20)  # This Ray's Serve has no JSON formatter of its own.

formatter = logging_utils.ServeJSONFormatter("proxy", "1")
for text in ("GET 200", "50% done", "GET /a%20b"):
    record = logging.LogRecord("ray.serve", logging.INFO, "app.py", 1, "%s", (text,), None)
    try:
        message = json.loads(formatter.format(record)).get("message", "")
    except (TypeError, ValueError):
        message = ""
    if not message.endswith(text):
        print(f"Serve's JSON log loses the message {text!r}.")
        sys.exit(10)
