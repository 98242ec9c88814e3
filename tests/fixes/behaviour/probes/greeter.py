"""A Serve application."""

from ray import serve


@serve.deployment(ray_actor_options={"num_cpus": 0})
class Greeter:
    def __call__(self, request):
        return "hello"


app = Greeter.bind()
