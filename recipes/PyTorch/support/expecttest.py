"""What PyTorch's test suite needs of the expecttest package, which Debian 12 lacks.

It compares as that does, and cannot rewrite a test's expected text.
"""

import unittest
from typing import Any, Callable

ACCEPT = False


class TestCase(unittest.TestCase):
    def assertExpectedInline(self, actual: str, expect: str, skip: int = 0) -> None:
        self.assertMultiLineEqual(expect, actual)

    def assertExpectedRaisesInline(
        self, error: type[BaseException], action: Callable[..., Any], expect: str, *args: Any, **kwargs: Any
    ) -> None:
        with self.assertRaises(error) as caught:
            action(*args, **kwargs)
        self.assertMultiLineEqual(expect, str(caught.exception))
