import pytest

from edgesig.protocol.admin import Unlock
from tests.support.browser import browsing, chromium
from tests.support.counter import Visitor, shop_in


@pytest.fixture(scope="session")
def open_shop(tmp_path_factory):
    with shop_in(tmp_path_factory.mktemp("shop")) as shop:
        yield shop


@pytest.fixture
def shop(open_shop):
    open_shop.clear()
    open_shop.kiosk.ask(Unlock())
    return open_shop


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, shop):
    with browsing(browser, viewport={"width": 1024, "height": 600}, has_touch=True) as context:
        yield lambda role: Visitor(context, shop.counter.addresses[role])
