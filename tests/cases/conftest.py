import inspect

import pytest

pytest.register_assert_rewrite("program")

from program import Weft  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        if "ranks" in inspect.getsource(item.function) and given.get("ranks") != 1:
            item.add_marker("ranks")


@pytest.fixture
def weft(tmp_path):
    return Weft(tmp_path)
