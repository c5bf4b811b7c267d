from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paprika.capture.video.client import make_client
from paprika.capture.video.hls import Key, read_playlist, renditions
from paprika.capture.video.order import Order, Source
from paprika.capture.video.sniff import container_of, manifest_kind, may_be_manifest

BASE = "https://example.org/a/list.m3u8?token=1"
TAGS = "EXTINF", "EXT-X-MEDIA-SEQUENCE", "EXT-X-BYTERANGE", "EXT-X-MAP", "EXT-X-KEY", "EXT-X-MEDIA"
WORDS = "METHOD=AES-128", "IV=", "0x1f", 'URI="', '"', "BYTERANGE=", ",", "@", "-1", "9" * 30, "//[", "1.5"
values = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=8).map("".join)
lines = values | st.builds("#{}:{}".format, st.sampled_from(TAGS), values)


@given(st.lists(lines).map("\n".join))
def test_any_text_is_read_or_refused(text):
    with suppress(ValueError):
        for segment in read_playlist(text, BASE).segments:
            assert segment.seconds >= 0
            assert len((segment.key and segment.key.iv) or segment.number.to_bytes(16)) == 16
            assert not segment.span or min(segment.span) >= 0


@given(
    st.lists(st.tuples(st.integers(1, 10**6), st.integers(1, 99))),
    st.integers(0, 10**12),
    st.sampled_from(["\n", "\r\n"]),
)
def test_segments_are_numbered_and_ranges_follow_on(parts, first, newline):
    entries = (f"#EXTINF:{tenths / 10},a, title\n#EXT-X-BYTERANGE:{size}\nall.ts\n" for size, tenths in parts)
    text = f"\ufeff#EXTM3U\n#EXT-X-MEDIA-SEQUENCE:{first}\n{''.join(entries)}".replace("\n", newline)
    playlist, start = read_playlist(text, BASE), 0
    assert not playlist.ended
    for number, (segment, (size, tenths)) in enumerate(zip(playlist.segments, parts, strict=True), first):
        assert (segment.url, segment.number) == ("https://example.org/a/all.ts", number)
        assert (segment.span, segment.seconds) == ((start, size), tenths / 10)
        start += size


def test_keys_and_headers_hold_until_replaced():
    text = """#EXTM3U
        #EXT-X-MAP:URI="init,1.mp4",BYTERANGE="10@5"
        #EXT-X-KEY:METHOD=AES-128,URI="/key?a=1,b=2",IV=0x0A
        1.m4s
        2.m4s
        #EXT-X-KEY:METHOD=NONE
        #EXT-X-DISCONTINUITY
        3.m4s
        #EXT-X-ENDLIST"""
    playlist, key = read_playlist(text, BASE), Key("https://example.org/key?a=1,b=2", (10).to_bytes(16))
    assert (playlist.ended, playlist.protected) == (True, False)
    assert [(each.key, each.starts_anew) for each in playlist.segments] == [(key, False), (key, False), (None, True)]
    (header,) = {each.header for each in playlist.segments}
    assert (header.url, header.span, header.key) == ("https://example.org/a/init,1.mp4", (5, 10), None)


def test_a_master_names_its_renditions():
    text = '#EXTM3U\n#EXT-X-MEDIA:NAME="URI=no",URI="/sound"\n#EXT-X-STREAM-INF:CODECS="a,b"\nlow.m3u8\n\n'
    assert renditions(text, BASE) == ["https://example.org/sound", "https://example.org/a/low.m3u8"]


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"\xef\xbb\xbf#EXTM3U\n#EXT-X-VERSION:3", "hls"),
        (b"#EXTM3U\n#EXTINF:1,Song\nsong.mp3", None),
        (b'<?xml version="1.0"?>\n<!-- made by <tool> -->\n<MPD type="static">', "dash"),
        (b"<dash:MPD>", "dash"),
        (b"<!doctype html><p>Write <MPD> or #EXTM3U #EXT-X-", None),
        (b'{"text": "<MPD>"}', None),
    ],
)
def test_manifests_are_told_by_their_start(data, kind):
    assert manifest_kind(data) == kind
    assert may_be_manifest(data) or not kind


@given(st.text())
def test_markup_is_no_video(text):
    assert container_of(f"<!doctype html>{text}".encode()) is None


def test_a_players_own_headers_stay_with_its_origin():
    source = Source(
        BASE, "hls", "https://page.example/", {"Authorization": "Bearer 1", "Origin": "https://page.example"}
    )
    assert source.headers_for("https://example.org/1.ts")["Authorization"] == "Bearer 1"
    for elsewhere in ("http://example.org/1.ts", "https://cdn.example.org/1.ts"):
        assert source.headers_for(elsewhere).keys() == {"Referer", "Origin"}


def test_cookies_go_where_the_browser_would_send_them():
    domains = {"own": "example.org", "shared": ".example.org", "local": "localhost"}
    common = {"value": "1", "path": "/", "expires": -1}
    cookies = [{"name": name, "domain": at, "secure": name == "shared", **common} for name, at in domains.items()]
    jar = make_client(Order([], [], "socks5://127.0.0.1:1", "agent", cookies, 1, 1, 1)).cookiejar
    assert jar.get_cookie_header("http://example.org/") == "own=1"
    assert jar.get_cookie_header("https://cdn.example.org/") == "shared=1"
    assert jar.get_cookie_header("http://localhost/") == "local=1"
    assert not jar.get_cookie_header("https://example.com/")
