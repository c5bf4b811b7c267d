import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paprika.cookies import concerns, read_cookie
from paprika.errors import InvalidInput
from paprika.registries.cookie_files import read_cookie_file

COOKIES = st.fixed_dictionaries(
    {
        "name": st.from_regex(r"[\w.-]{1,8}", fullmatch=True),
        "value": st.from_regex(r"([!-:<-~日]([ !-:<-~]{0,8}[!-:<-~])?)?", fullmatch=True),
        "domain": st.sampled_from([".example.com", "www.example.com", "127.0.0.1", "localhost"]),
        "path": st.sampled_from(["/", "/a/b"]),
        "expires": st.sampled_from([None, 1900000000]),
        "secure": st.booleans(),
        "httpOnly": st.booleans(),
        "sameSite": st.none(),
    }
)


def as_line(cookie, separator):
    flags = (str(flag).upper() for flag in (cookie["domain"][0] == ".", cookie["secure"]))
    columns = cookie["domain"], next(flags), cookie["path"], next(flags), str(cookie["expires"] or 0), cookie["name"]
    return "#HttpOnly_" * cookie["httpOnly"] + separator.join([*columns, cookie["value"]])


@given(
    st.lists(COOKIES, max_size=5, unique_by=lambda cookie: cookie["name"]).filter(bool),
    st.sampled_from(["\t", "   "]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["", "\ufeff# Netscape HTTP Cookie File\n", "My cookies\ndomain\tflag\tpath\n"]),
)
def test_every_form_gives_the_same_cookies(cookies, separator, newline, title):
    assert read_cookie_file(title + newline.join(as_line(cookie, separator) for cookie in cookies)) == cookies
    assert read_cookie_file(json.dumps(cookies)) == read_cookie_file(json.dumps({"cookies": cookies})) == cookies


@given(
    st.text()
    | st.recursive(
        st.none() | st.floats() | st.text(),
        lambda inner: (
            st.lists(inner)
            | st.dictionaries(
                st.sampled_from(["name", "value", "domain", "expires", "path", "secure", "cookies"]), inner
            )
        ),
    ).map(json.dumps)
)
def test_anything_else_is_read_or_refused(text):
    with suppress(InvalidInput):
        assert all(cookie == read_cookie(cookie) for cookie in read_cookie_file(text, "example.com"))


@pytest.mark.parametrize("written", [1900000000, 1900000000000, "1900000000", "2030-03-17T17:46:40.000Z"])
def test_expiry(written):
    assert read_cookie({"name": "a", "value": "", "Expiration Date": written}, "a.example")["expires"] == 1900000000


def test_an_error_names_the_place_and_not_the_value():
    with pytest.raises(InvalidInput, match="line 2: its expiry") as caught:
        read_cookie_file("\na.example\tTRUE\t/\tFALSE\tsoon\tname\thunter2")
    assert "hunter2" not in str(caught.value)


def test_which_cookies_belong_to_a_host():
    domains = "a.example.com", "www.a.example.com", ".example.com", "example.com", "aa.example.com", ".b.example.com"
    assert [concerns({"domain": each}, "a.example.com") for each in domains] == [True] * 3 + [False] * 3


def test_a_bad_first_line_is_not_taken_for_a_title():
    with pytest.raises(InvalidInput, match="line 1"):
        read_cookie_file("a.example\tyes\t/\tno\t0\ta\t1\na.example\tTRUE\t/\tFALSE\t0\tb\t2")
