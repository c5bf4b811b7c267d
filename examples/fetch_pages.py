"""Capture pages, and save the pictures of each. Usage: python fetch_pages.py URL..."""

import sys

from paprika_client import sync_paprika

with sync_paprika.connect() as cli:
    for job in cli.fetch_many(sys.argv[1:], formats=["png"]):
        paths = cli.download_job_assets(job["job_id"], f"out/{job['job_id']}")
        print(job["outcome"], job["url"], len(paths), "picture(s)")
