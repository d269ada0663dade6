"""Prints EasyBuild's own reading of each file named on standard input, as one line of JSON.

It runs with EasyBuild on PYTHONPATH. `seconds` is the time that its parser took for the file.
"""
import json
import sys
import time
from typing import Any

from easybuild.framework.easyconfig.easyconfig import EasyConfig, resolve_template  # type: ignore
from easybuild.tools.options import set_up_configuration  # type: ignore


class Templates(dict[str, str]):
    """One that only an easyblock defines, like cudaarch, stays in the text."""

    def __missing__(self, name: str) -> str:
        return f"%({name})s"


def reading_of(config: Any) -> dict[str, Any]:
    def resolved(value: Any) -> Any:
        return resolve_template(value, Templates(config.template_values))

    keys = (
        "name",
        "version",
        "toolchain",
        "sources",
        "source_urls",
        "checksums",
        "patches",
        "osdependencies",
    )
    reading = {key: resolved(config.get_ref(key)) for key in keys}
    reading["module"] = config.full_mod_name
    reading["dependencies"] = [
        {"module": resolved(entry["full_mod_name"]), "build_only": entry["build_only"]}
        for entry in config.dependencies()
    ]
    return reading


def main() -> None:
    set_up_configuration(args=["--allow-use-as-root-and-accept-consequences", *sys.argv[1:]], silent=True)
    for file in sys.stdin.read().splitlines():
        reading: dict[str, Any]
        start = time.perf_counter()
        try:
            config = EasyConfig(file, validate=False)
            reading = {"seconds": time.perf_counter() - start, **reading_of(config)}
        except Exception as error:  # EasyBuild has no one base class for what a file can raise
            reading = {"error": str(error)}
        print(json.dumps({"file": file, **reading}, default=sorted), flush=True)


if __name__ == "__main__":
    main()
