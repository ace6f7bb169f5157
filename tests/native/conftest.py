import gc

import pytest


@pytest.fixture
def gc_disabled():
    """Disable the cyclic collector: it cannot see C allocations, so refcounts must free them."""
    gc.collect()
    gc.disable()
    yield
    gc.enable()
