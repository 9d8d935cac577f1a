"""The counter's page on a system with another keyboard layout."""

import pytest

from tests.support.browser import browsing
from tests.support.counter import Visitor


@pytest.mark.system
@pytest.mark.parametrize(
    ("keys", "codes", "shown"),
    [
        ("ààèè", "Digit0 Digit0 Digit7 Digit7", "0077"),
        ("&é;'q", "Digit1 Digit2 Comma Digit4 KeyA", "12,4A"),
        ("1-2", "Digit1 Digit6 Digit2", "1-2"),  # a reader that is set to French too
        ("zoé", "KeyW KeyO Digit2", "zoé"),
    ],
)
def test_a_badge_is_read_under_a_french_layout(browser, shop, keys, codes, shown):
    with browsing(browser) as context:
        customer = Visitor(context, shop.counter.addresses["customer"])
        customer.sees("Welcome")
        with customer.page.expect_request("**/begin") as sent:
            for key, code in [*zip(keys, codes.split(), strict=True), ("Enter", "Enter")]:
                press = {"type": "keyDown", "key": key, "code": code, "timestamp": customer.key_clock}
                customer.devtools.send("Input.dispatchKeyEvent", press)
        assert sent.value.post_data_json["user"] == shown
