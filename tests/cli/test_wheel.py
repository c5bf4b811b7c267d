import shutil
import subprocess
import sys
import zipfile

from tests.support.processes import ROOT, environment


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "captures", "build"))
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(installed := tmp_path / "installed")
        packaged = {name for name in wheel.namelist() if ".dist-info/" not in name}
    tree = {str(path.relative_to(source)) for path in source.glob("paprika/**/*") if path.is_file()}
    tree |= {str(path.relative_to(source / "client")) for path in source.glob("client/paprika_client/**/*.*")}
    assert packaged == tree | {"celery_config.py"}

    command = [sys.executable, "-m", "paprika", "demo"]
    result = subprocess.run(
        command, cwd=tmp_path, env=environment(PYTHONPATH=installed), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "Crate 18" in next(tmp_path.glob("captures/*feed.html/page.html")).read_text()
