import asyncio

import pytest

from paprika.browser.lane import Lane
from paprika.settings import Settings


@pytest.mark.parametrize("address", ["{file}", "view-source:{file}", "chrome://version/"])
def test_a_browser_on_a_display_opens_no_page_of_the_workers(tmp_path, address):
    """By the kind of navigation that its address bar makes, which no action may ask for."""
    (secret := tmp_path / "secret.html").write_text("leaked")
    url = address.format(file=secret.as_uri())

    async def main():
        lane = Lane(0, Settings())
        try:
            return await lane.run(lambda context: context.front.session.call("Page.navigate", url=url), headless=False)
        finally:
            await lane.close()

    assert asyncio.run(main())["errorText"] == "net::ERR_BLOCKED_BY_ADMINISTRATOR"
