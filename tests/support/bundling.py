"""A made-up Ray that bundles a package and a jar, and the fixes that remove those."""

import io
import zipfile

from tests.support import toy

HELPER, JAR = "vendored/helper/__init__.py", "jars/all.jar"
_USES_ITS_OWN = "sys.path.insert(0, __path__[0] + '/vendored')\n"


def _jar():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as jar:
        name = zipfile.ZipInfo("META-INF/maven/org.example/logger/pom.properties")
        jar.writestr(
            name, "#By Maven\r\ngroupId=org.example\r\nartifactId=logger\r\nversion=2.1\r\n"
        )
    return data.getvalue()


def package(version):
    return {
        "helper/__init__.py": "from helper.part import VERSION\n",
        "helper/part.py": f"VERSION = {version}\n",
        f"helper-{version}.dist-info/METADATA": f"Name: helper\nVersion: {version}\n",
        f"helper-{version}.dist-info/RECORD": f"helper-{version}.dist-info/METADATA,,\n",
    }


FILES = {
    **toy.FILES,
    "__init__.py": f"import sys\n\n{_USES_ITS_OWN}from helper import VERSION\n",
    JAR: _jar(),
    **{f"vendored/{path}": text for path, text in package(1).items()},
}


def author(node, folder):
    """`no-copy` and `no-jar`, and the ordinary fix `late`."""
    unused = FILES["__init__.py"].replace(_USES_ITS_OWN, "")
    toy.author(node, folder, "no-copy", {"__init__.py": unused})
    toy.describe(folder, "no-copy", removes=["vendored"], requires=["helper>=2,<3"])
    toy.author(node, folder, "no-jar", {"util/worker.py": toy.changed("util/worker.py", 1)})
    toy.describe(folder, "no-jar", removes=["ray/jars/"])
    toy.author(node, folder, "late", toy.FIXES["late"])


def install(node, how=None):
    """With a newer copy of the package beside it."""
    if how:
        how(node, FILES)
    else:
        toy.install(node.site, FILES)
    toy.write(node.site, package(2))
    return node


def version_in_use(node):
    return node.eval("import ray; print(ray.VERSION)", env={"PYTHONDONTWRITEBYTECODE": 1})
