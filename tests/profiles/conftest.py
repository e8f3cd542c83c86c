from tests.llm.conftest import endpoint, news, retrieved_news

__all__ = ["endpoint", "news", "retrieved_news"]
