"""The cached environments of checks, and their verdicts, follow the versions of the packages."""

import shutil

from tests.support import needs, toy


def add_package(folder, version):
    info = f"helper-{version}.dist-info"
    files = {
        "helper.py": f"VERSION = {version}\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: helper\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    toy.write(folder / version, {**files, f"{info}/RECORD": "".join(f"{n},,\n" for n in files)})
    archive = shutil.make_archive(str(folder / version), "zip", folder / version)
    shutil.move(archive, folder / f"helper-{version}-py3-none-any.whl")


def test_a_newer_package_is_noticed(node, own, fixes, tmp_path):
    env = {**toy.index(tmp_path, {"1.0.0": toy.FILES}), "RAYPATCH_INSTALLER": "uv"}
    env["PATH"] = needs.SEARCH_PATH
    toy.write(
        fixes, {"early/check.py": "import helper\nassert helper.VERSION == 1\n" + toy.SHOWS_3}
    )
    toy.describe(fixes, "early", check={"extras": [], "packages": ["helper"]})
    saved = (fixes / "early/hashes.json").read_bytes()
    # The two differ in length, or within one second the first one's bytecode would pass for both.
    for version, code in (("1", 0), ("20", 5)):
        add_package(tmp_path, version)
        toy.write(fixes, {"early/hashes.json": saved})
        node("port", *own, "--only", "early", "--to", "1.0.0", env=env, code=code)
