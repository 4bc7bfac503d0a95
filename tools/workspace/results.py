"""Test counts, read from JUnit reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from workspace.console import WorkspaceError


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def read(self, reports: Iterable[Path]) -> int:
        """Add the reports' test cases, and return how many they were."""
        cases = [case for report in reports for case in ElementTree.parse(report).iter("testcase")]
        for case in cases:
            outcomes = {child.tag for child in case}
            if outcomes & {"failure", "error"}:
                self.failed += 1
            elif "skipped" in outcomes:
                self.skipped += 1
            else:
                self.passed += 1
        return len(cases)

    def require_success(self) -> None:
        if self.failed:
            raise WorkspaceError(f"{self.failed} test(s) failed.")
        if not self.passed:
            raise WorkspaceError("No test ran.")

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.passed + other.passed, self.failed + other.failed, self.skipped + other.skipped)

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"
