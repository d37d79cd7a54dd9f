from tests.store.conftest import empty_file, store, sweep

__all__ = ["empty_file", "store", "sweep"]
