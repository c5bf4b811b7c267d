"""Open a page and leave the browser to a person. Usage: python hand_over.py URL"""

import sys

from paprika_client import sync_paprika

with sync_paprika.connect() as cli, cli.session(sys.argv[1]) as page:
    kept = page.keepalive(idle_ttl_s=600)
    print("Take over at", kept.novnc_url)
    print("End it with: curl -X DELETE", kept.end_url)
