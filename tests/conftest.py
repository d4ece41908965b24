import pytest

pytest.register_assert_rewrite("tests.compiler.frontend.llvm_ir.checks")


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skipped test as failed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _no_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _no_skip((yield), collector.config)


def _no_skip(report, config):
    if report.skipped and config.getoption("fail_on_skip"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report
