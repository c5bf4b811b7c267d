"""What a page cannot reach: other addresses, local files, and other jobs."""

import socket

import pytest

from tests.support.site import FORBIDDEN


def test_every_way_to_a_forbidden_address_is_refused(hub, site, web):
    target = site.image(host=FORBIDDEN, expect=False)
    worker = site.file("worker.js", f"fetch('{target}?worker')", "text/javascript")
    redirect = site.file("redirect", "", "text/plain", 302, {"Location": f"{target}?redirect"})
    socket_url = target.replace("http:", "ws:")
    page = f"""<img src={target}><img src={redirect}><iframe src={target}?frame></iframe>
        <link rel=preconnect href={target}><link rel=prefetch href={target}?prefetch>
        <script>new Worker('{worker}'); new WebSocket('{socket_url}');
        navigator.sendBeacon('{target}?beacon')</script>"""
    capture = hub.capture(site.page(page))
    assert capture.outcome == "partial"
    for url in (target, f"{target}?redirect", f"{target}?frame", f"{target}?worker", socket_url):
        assert capture.resource(url)["outcome"] == "refused"
        assert "PAPRIKA_ALLOW_NETWORKS" in capture.resource(url)["reason"]
    assert not web.connections[FORBIDDEN]


def test_a_forbidden_page_fails_with_the_setting_to_change(hub, site, web):
    capture = hub.capture(site.page("private", host=FORBIDDEN))
    assert capture.job["status"] == "failed"
    assert "PAPRIKA_ALLOW_NETWORKS" in capture.job["error"]
    assert not web.connections[FORBIDDEN]


def test_webrtc_sends_no_packet_around_the_proxy(hub, site):
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind((FORBIDDEN, 0))
        listener.setblocking(False)
        server = f"stun:{FORBIDDEN}:{listener.getsockname()[1]}"
        code = f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: '{server}'}}]}});
            peer.createDataChannel('x'); peer.setLocalDescription().then(() => show('{site.image()}'))"""
        hub.capture(site.page(f"<script>{code}</script>"), settle_seconds=2).assert_complete(site)
        with pytest.raises(BlockingIOError):
            listener.recv(100)


def test_local_files_stay_local(hub, site, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("on the worker's disk")
    redirected = hub.capture(site.file("redirect", "", "text/plain", 302, {"Location": secret.as_uri()}))
    framed = hub.capture(
        site.page(f"<iframe src={secret.as_uri()}></iframe><script>location = '{secret.as_uri()}'</script>")
    )
    assert redirected.outcome == "failed"
    assert not any(b"worker's disk" in payload for each in (redirected, framed) for _, payload in each.records)


def test_the_next_job_sees_nothing_of_the_last(hub, site):
    cached = site.image(headers={"Cache-Control": "max-age=3600"})
    page = site.page(f"""<img src={cached}><script>(async () => {{
        const found = [document.cookie, localStorage.mark, window.name,
            ...await indexedDB.databases(), ...await caches.keys()];
        document.title = `found ${{found.filter(Boolean).length}}`;
        document.cookie = 'mark=1; max-age=999'; localStorage.mark = window.name = 'mark';
        indexedDB.open('mark'); await caches.open('mark');
        }})()</script>""")
    for visit in (1, 2):
        assert "<title>found 0</title>" in hub.capture(page, settle_seconds=0.5).html
        assert site.hits("1.png") == visit
