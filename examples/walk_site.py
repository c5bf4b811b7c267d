"""Visit a site and save its pictures. Run it again to go on where it stopped. Usage: python walk_site.py URL NAME"""

import asyncio
import sys

from paprika_client import paprika, walk


async def main(url: str, name: str) -> None:
    async with paprika() as cli:
        async with cli.session(url, parent_job_id=name, headless=True) as page:
            async for visit in walk(page, target_pages=1000):
                saved = await page.save_assets("out/pictures")
                print(f"{visit.n}: {visit.url} ({len(saved)} new picture(s))", flush=True)
        await cli.download_archive(name, f"out/{name}.wacz")


asyncio.run(main(*sys.argv[1:]))
