"""The test suites that run in the ROS 2 workspace."""

import subprocess
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from workspace.assembly import Workspace
from workspace.console import WorkspaceError
from workspace.environment import Environment
from workspace.folders import claimed
from workspace.lanes import side_by_side
from workspace.overlay import Overlay
from workspace.paths import CORE, ROOT, SOURCES
from workspace.results import Tally

_TOOLS_TESTS = ROOT / "tools" / "test"
_NO_TESTS_COLLECTED = 5


def colcon(tally: Tally) -> None:
    env = _built()
    colcon_test(Workspace().packages, env, tally)


def tools(tally: Tally) -> None:
    pytest(_TOOLS_TESTS, _built(), tally)


def long(tally: Tally) -> None:
    env, failures = _built(), []
    # One run each, because the packages' conftest and test modules may share names.
    for tests in [*sorted({*SOURCES.glob("*/test")} - {CORE / "test"}), _TOOLS_TESTS]:
        try:
            pytest(tests, env, tally, "-m", "long")
        except WorkspaceError as error:
            failures.append(str(error))
    if failures:
        raise WorkspaceError(" ".join(failures))


def long_core(tally: Tally) -> None:
    halves = [partial(_long_half, dict(_built()), which) for which in (0, 1)]
    results = side_by_side(*halves)
    vars(tally).update(vars(sum((each for each, _ in results), tally)))
    if failures := [failure for _, failure in results if failure]:
        raise WorkspaceError(" ".join(failures))


def _long_half(env: Mapping[str, str], which: int) -> tuple[Tally, str]:
    tally = Tally()
    try:
        pytest(CORE / "test", env, tally, "-m", "long", f"--half={which}")
    except WorkspaceError as error:
        return tally, str(error)
    return tally, ""


def colcon_test(overlay: Overlay, env: Mapping[str, str], tally: Tally) -> None:
    """Run ``colcon test``, which by itself is content with a package whose tests were never found."""

    def reports(package: str) -> list[Path]:
        build = overlay.output / "build" / package
        return [*build.glob("pytest.xml"), *build.glob("test_results/**/*.xml")]

    with claimed(overlay.output / "testing"):
        for package in overlay.packages():
            for earlier in reports(package):
                earlier.unlink()
        command = [
            *overlay.colcon("test"),
            # Side by side, the packages' tests would meet in one ROS domain and upset each other's timing.
            *("--executor", "sequential", "--return-code-on-test-failure"),
            *("--event-handlers", "console_direct+", "console_stderr-", "desktop_notification-", "status-"),
        ]
        status = subprocess.run(command, env=env, cwd=ROOT, stdin=subprocess.DEVNULL).returncode
        counts = {package: tally.read(reports(package)) for package in overlay.packages()}
    if status != 0:
        raise WorkspaceError(f"colcon test ended with status {status}.")
    if silent := [name for name, count in counts.items() if not count and (overlay.sources / name / "test").is_dir()]:
        raise WorkspaceError(f"No test ran in {', '.join(silent)}.")


def pytest(tests: Path, env: Mapping[str, str], tally: Tally, *options: str) -> None:
    """Run the tests from an empty folder outside the checkout, so that they import only what ``env`` has installed."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        command = ["python", "-m", "pytest", str(tests), f"--junit-xml={report}", *options]
        status = subprocess.run(command, env=env, cwd=folder, stdin=subprocess.DEVNULL).returncode
        tally.read([report] if report.exists() else [])
    if status not in (0, _NO_TESTS_COLLECTED):
        raise WorkspaceError(f"pytest ended with status {status} in {tests}.")


def _built() -> Environment:
    workspace = Workspace()
    workspace.update("oracle")
    return workspace.environment()
