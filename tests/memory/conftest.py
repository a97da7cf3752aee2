import pytest
from memory_support import Mind, loaded


@pytest.fixture
def plain(open_store):
    """An empty store without an embedding model."""
    return Mind(open_store())


@pytest.fixture
def mind(open_store):
    """An empty store with the real default model."""
    return Mind(open_store(embedding_model=loaded()))
