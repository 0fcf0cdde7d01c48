"""An OTLP request with four profiles from three resources, and the tags that they get."""

from otlp_files import Otlp

SHOP = {"service.name": "shop", "process.pid": 12, "service.version": "1.1",
        "deployment.environment.name": "prod", "process.environment_variable.KEY": "secret"}
SHOP_TAGS = {"service.name": "shop", "process.pid": "12", "release": "1.1", "environment": "prod"}
NGINX = {"process.executable.name": "nginx"}


def request(last_metric="cpu/ns"):
    f = Otlp()
    f.resource(SHOP, f.profile("cpu/ns", f.sample(["a"], [1])),
               f.profile("inuse_space/By", f.sample(["a"], [2])))
    f.resource(NGINX, f.profile("cpu/ns", f.sample(["b"], [3])))
    return bytes(f.resource({}, f.profile(last_metric, f.sample(["c"], [4]))))
