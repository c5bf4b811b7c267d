"""Save the videos of a page. Usage: python save_video.py URL"""

import sys

from paprika_client import sync_paprika

with sync_paprika.connect() as cli, cli.session(sys.argv[1], headless=True) as page:
    result = page.download_video(timeout_s=600)
    print(result["message"])
    for path in page.save_assets("out/videos", kind="video"):
        if path.name in result["files"]:
            print("Saved", path)
