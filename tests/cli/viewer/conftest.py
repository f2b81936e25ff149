from tests.browser_support import browser, page

__all__ = ["browser", "page"]
