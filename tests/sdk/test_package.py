import runpy
import shutil
import subprocess
import sys
import zipfile

from tests.support.processes import ROOT, environment


def test_the_generated_files_are_current():
    generated = runpy.run_path(ROOT / "scripts/generate_sdk.py")["generate"]()
    stale = [str(path) for path, text in generated.items() if path.read_text() != text]
    assert not stale, "run scripts/generate_sdk.py"
    assert {path.name for path in ROOT.glob("client/paprika_client/sync/*.py") if path not in generated} == {"face.py"}


def test_the_sdk_builds_alone_and_needs_only_httpx(hub, tmp_path):
    shutil.copytree(ROOT / "client", source := tmp_path / "source", ignore=shutil.ignore_patterns("__pycache__"))
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/paprika_platform_client-*.whl"))) as wheel:
        wheel.extractall(installed := tmp_path / "installed")
    metadata = next(installed.glob("*.dist-info/METADATA")).read_text()
    assert [line for line in metadata.splitlines() if line.startswith("Requires-Dist")] == [
        "Requires-Dist: httpx>=0.28"
    ]
    assert (installed / "paprika_client/py.typed").exists()

    script = """import sys; sys.modules.update(paprika=None, ada_url=None)
from paprika_client import *
print(sync_paprika.connect().health()["status"], sync_paprika.__file__, async_paprika.__file__)"""
    env = environment(PYTHONPATH=installed, PAPRIKA_HUB=hub.url)
    words = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True
    ).stdout.split()
    assert words == ["ok", *(f"{installed}/paprika_client/{face}/__init__.py" for face in ("sync", "aio"))]
