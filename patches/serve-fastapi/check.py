"""@serve.ingress accepts a FastAPI app, which it has to pickle."""

import sys

try:
    from fastapi import FastAPI
    from ray import serve
except ImportError as error:
    print(f"Serve cannot be imported: {str(error).splitlines()[0]}")
    sys.exit(77)

app = FastAPI()


class Greeter:
    @app.get("/")
    def greet(self):
        return "hello"


try:
    serve.ingress(app)(Greeter)
except TypeError as error:
    if "_thread.lock" not in f"{error} {error.__cause__}":
        raise
    print("@serve.ingress cannot pickle an app of this FastAPI.")
    sys.exit(10)
