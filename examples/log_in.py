"""Log in once, and capture a members' page with that login. Usage: PASSWORD=... python log_in.py LOGIN_URL USER URL"""

import asyncio
import os
import sys

from paprika_client import async_paprika


async def main(login_url: str, user: str, url: str) -> None:
    async with async_paprika.connect() as cli:
        async with cli.session(login_url, headless=True) as page:
            await page.get_by_role("textbox").first.fill(user)
            await page.fill("input[type=password]", os.environ["PASSWORD"])
            await page.press("Enter")
            host = (await page.save_cookies_to_host(note=f"logged in as {user}"))["host"]
        job = await cli.fetch(url, cookies_from=host)
        print(job["outcome"], f"{cli.base_url}/jobs/{job['job_id']}/page.html")


asyncio.run(main(*sys.argv[1:]))
