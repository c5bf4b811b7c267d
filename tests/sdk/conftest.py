import pytest


@pytest.fixture(scope="package")
def hub(shared_stack):
    return shared_stack.client()


@pytest.fixture
def page(hub):
    with hub.sdk.session(headless=True) as session:
        yield session
