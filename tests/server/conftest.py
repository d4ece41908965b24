from tests.app.conftest import bundle

__all__ = ["bundle"]
