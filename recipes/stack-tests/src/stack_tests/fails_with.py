"""Passes only if a test fails, and for the given reason. A skipped test stays skipped."""

import argparse
import subprocess
import sys

from stack_tests.outcome import EXIT_FAILED, EXIT_SKIPPED, FAILED_PREFIX, Skipped, report, require


def check(reason: str, test: str, arguments: list[str]) -> str:
    command = [sys.executable, "-m", f"stack_tests.{test}", *arguments]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    last_line = result.stdout.rstrip().rpartition("\n")[2]
    if result.returncode == EXIT_SKIPPED:
        raise Skipped(last_line)
    require(
        result.returncode == EXIT_FAILED and last_line.startswith(FAILED_PREFIX + reason),
        f"{test} should fail with '{reason}', but exited with {result.returncode} and '{last_line}'",
    )
    return f"{test} caught its fault: {last_line.removeprefix(FAILED_PREFIX)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reason", help="how the failure's message must begin")
    parser.add_argument("test", help="a module of stack_tests")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed to the test")
    options = parser.parse_args()
    report(lambda: check(options.reason, options.test, options.arguments))


if __name__ == "__main__":
    main()
