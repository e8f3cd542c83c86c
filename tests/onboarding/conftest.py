from tests.sources.conftest import site  # noqa: F401
