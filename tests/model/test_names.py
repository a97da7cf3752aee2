import pytest

from mcp_substrate.model import names


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Postgres", "PostgreSQL"),
        ("Retry policy", "retry-policies"),
        ("Zoë Müller", "Muller, Zoe"),
        ("The ledger", "Ledger"),
        ("Check out API", "Checkout API"),
        ("Kubernetes cluster", "Kubernets cluster"),
    ],
)
def test_spellings_of_one_name_are_alike(one, other):
    assert names.alike(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Jar 1", "Jar 2"),
        ("Release 1.2", "Release 2.1"),
        ("Retry policy A", "Retry policy B"),
        ("Payments staging cluster", "Payments testing cluster"),
        ("Postgres", "Postgres upgrade"),
        ("C", "C++"),
        ("🐝", "🍯"),
    ],
)
def test_names_of_different_things_are_not(one, other):
    assert not names.alike(one, other)
