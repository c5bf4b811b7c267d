from ipaddress import IPv4Address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paprika.egress.policy import EgressPolicy

CLOSED = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "224.0.0.0/3",
]
closed_addresses = st.sampled_from(CLOSED).flatmap(lambda network: st.ip_addresses(network=network))


def disguises(address: IPv4Address):
    high, low = divmod(int(address), 1 << 16)
    return [str(address), f"::ffff:{address}", f"64:ff9b::{address}", f"2002:{high:x}:{low:x}::1", f"::{address}"]


@given(closed_addresses)
def test_closed_addresses_are_refused_in_every_disguise(address):
    for form in disguises(address):
        assert "PAPRIKA_ALLOW_NETWORKS" in EgressPolicy().refusal("example.org", form)


@given(closed_addresses)
def test_a_listed_network_is_allowed_and_no_other(address):
    policy = EgressPolicy(networks=(ip_network("10.1.0.0/16"), ip_network("127.0.0.0/9")))
    assert (policy.refusal("x", str(address)) is None) == any(address in network for network in policy.networks)


@pytest.mark.parametrize("address", ["::", "::1", "fe80::1", "fec0::1", "fd00::1", "ff02::1"])
def test_closed_ipv6_addresses(address):
    assert EgressPolicy().refusal(address, address)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f:cb07::1", "64:ff9b::93.184.215.14"])
def test_public_addresses(address):
    assert EgressPolicy().refusal("example.org", address) is None


def test_typed_hosts():
    policy = EgressPolicy(hosts=frozenset({"wiki.internal", "169.254.7.7"}))
    assert policy.refusal("wiki.internal", "10.0.0.5") is None
    assert policy.refusal("169.254.7.7", "169.254.7.7") is None
    assert policy.refusal("other.internal", "10.0.0.5")
    assert policy.refusal("wiki.internal", "169.254.7.7")
