"""How a test ends: its exit code and its last line of output."""

import sys
from typing import Callable

EXIT_FAILED = 1
EXIT_SKIPPED = 77
FAILED_PREFIX = "FAILED: "


class Failed(Exception):
    """A check did not hold. Any other exception is a crash, which never counts as catching a fault."""


class Skipped(Exception):
    """The test has no meaning on this node; the message says why."""


def require(condition: bool, failure: str) -> None:
    if not condition:
        raise Failed(failure)


def report(test: Callable[[], str]) -> None:
    """Runs a test, which returns what it established, and exits unless it passed."""
    try:
        print(f"passed: {test()}")
    except Skipped as reason:
        print(reason)
        sys.exit(EXIT_SKIPPED)
    except Failed as failure:
        print(f"{FAILED_PREFIX}{failure}")
        sys.exit(EXIT_FAILED)
