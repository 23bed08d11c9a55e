import pytest

from harvester.engine.net.address_guard import AddressGuard


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
        *("192.0.0.8", "255.255.255.255", "::1", "::", "fe80::1", "fd00::1", "ff02::1", "fec0::1"),
        *("::ffff:127.0.0.1", "::127.0.0.1", "64:ff9b::10.0.0.1", "2002:7f00:1::"),
    ],
)
def test_address_that_is_not_public_is_refused(address):
    assert not AddressGuard().permits(address, 80)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"])
def test_public_address_is_permitted(address):
    assert AddressGuard().permits(address, 80)


def test_only_what_is_allowed_opens():
    guard = AddressGuard.allowing("10.0.0.0/8, fd00::/8", (("127.0.0.1", 8023),))
    assert guard.permits("10.1.2.3", 80) and guard.permits("fd00::1", 80) and guard.permits("127.0.0.1", 8023)
    assert not guard.permits("192.168.1.1", 80) and not guard.permits("127.0.0.1", 8022)
