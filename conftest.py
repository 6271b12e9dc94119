"""Under CI=true a skip is a failure, so that a run with missing data or tools cannot pass."""

import os

import pytest


@pytest.hookimpl(wrapper=True, tryfirst=True)
def _fail_skips():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"skipped under CI=true: {report.longrepr}"
    return report


pytest_runtest_makereport = pytest_make_collect_report = _fail_skips
