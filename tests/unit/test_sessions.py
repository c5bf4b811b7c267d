"""The parts of sessions that need no browser."""

import base64
import json
import struct
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paprika.capture.exchange import Exchange
from paprika.capture.passwords import Passwords
from paprika.errors import InvalidInput
from paprika.sessions.lifetime import Lifetime
from paprika.sessions.rfb import ViewerStream

HANDSHAKE = b"RFB 003.008\n\x01\x01"
# Each message, and whether it is a person's input.
MESSAGES = [
    (bytes(20), False),
    (struct.pack(">BxH3i", 2, 3, 4, 5, 6), False),
    (struct.pack(">BB4H", 3, 1, 4, 5, 6, 255), False),
    (struct.pack(">BB4H", 150, 1, 0, 0, 9, 9), False),
    (struct.pack(">B3xIB2s", 248, 0, 2, b"\4\5"), False),
    (struct.pack(">B3xiII", 6, -8, 1 << 24 | 1, 0), False),
    (struct.pack(">B3xiI", 6, -4, 1 << 25 | 1), False),
    (struct.pack(">B3xiI", 6, -4, 1 << 27 | 1), True),
    (struct.pack(">B3xi3s", 6, 3, b"abc"), True),
    (struct.pack(">BB2xI", 4, 1, 97), True),
    (struct.pack(">BB2H", 5, 0, 3, 3), True),
    (struct.pack(">BBHII", 255, 0, 1, 97, 30), True),
]


@given(st.lists(st.sampled_from(MESSAGES), max_size=8), st.integers(1, 40))
def test_only_input_counts_however_the_stream_is_cut(messages, size):
    stream = ViewerStream()
    for data, is_input in [(HANDSHAKE, False), *messages]:
        assert sum(stream.has_input(data[at : at + size]) for at in range(0, len(data), size)) == is_input
    assert ViewerStream().has_input(HANDSHAKE + b"".join(data for data, _ in messages)) == any(m[1] for m in messages)


def test_an_unknown_message_ends_the_stream():
    with pytest.raises(InvalidInput):
        ViewerStream().has_input(HANDSHAKE + b"\x63")


def test_a_kept_session_goes_from_keepalive_to_running_and_back_and_then_ends():
    life = Lifetime(idle_ttl_s=60, absolute_ttl_s=200, born=0)
    assert (life.is_attended(1), life.expiry(59), "idle" in life.expiry(60)) == (False, None, True)
    reported = []
    for now in (50, 55, 61):
        life.note_input(now)
        reported.append(life.reported_active)
    assert reported == [50, 50, 61]
    assert [life.is_attended(75), life.is_attended(76)] == [True, False]
    assert (life.expiry(120), "idle" in life.expiry(121)) == (None, True)
    life.note_input(199)
    assert "absolute" in life.expiry(200)


def masked(password, body, url="http://a/"):
    passwords, exchange = Passwords(), Exchange("1", url, request_body=body.encode())
    for end in range(len(password) + 1):
        passwords.note("field", "p", password[:end])
    passwords.mask(exchange)
    return exchange.url, exchange.request_body.decode()


@given(st.text(st.characters(exclude_categories=["C"]), min_size=4, max_size=12))
def test_a_password_is_masked_in_each_encoding(text):
    password = f"p{text}".strip()
    for spelling in (quote_plus(password), quote(password, safe=""), password):
        assert masked(password, f"a=1&p={spelling}&z=2")[1] == "a=1&p=[redacted]&z=2"
    for ascii_only in (True, False):
        assert masked(password, json.dumps({"p": password}, ensure_ascii=ascii_only))[1] == '{"p": "[redacted]"}'


@pytest.mark.parametrize(
    "spelling",
    [
        "Zq0%22p%E4ss-w0rd",
        json.dumps(json.dumps('Zq0"päss-w0rd'))[3:-3],
        base64.b64encode('user:Zq0"päss-w0rd'.encode()).decode(),
        'Zq0"päss',
    ],
    ids=["Latin-1", "JSON in JSON", "Base64", "its beginning"],
)
def test_roundabout_spellings(spelling):
    assert masked('Zq0"päss-w0rd ', f"x={spelling}&y=1")[1] == "x=[redacted]&y=1"


@pytest.mark.parametrize("password", ["1", "admin", "1qazXSW2", "password"])
def test_masking_takes_nothing_else_with_it(password):
    innocent = "http://a/admin/password/1?page=1&role=admin", '{"price": 1.5, "admin": 1} password=&administrator=1'
    assert masked(password, innocent[1], innocent[0]) == innocent
    sent = f'--x\r\nContent-Disposition: form-data; name="p"\r\n\r\n{password}\r\n {{"passcode":"{password}"}}'
    hidden = sent.replace(f"\n{password}", "\n[redacted]").replace(f':"{password}', ':"[redacted]')
    assert masked(password, sent, f"http://a/?password={password}") == ("http://a/?password=[redacted]", hidden)
