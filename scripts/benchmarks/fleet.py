"""How `fleet compare` grows with the fleet."""
import json
import subprocess

from .common import Bench, row, shown


def compare(bench: Bench) -> None:
    facts = json.loads(subprocess.check_output([bench.kiln, "probe", "--json"]))
    total = facts["memory"]["total"]
    for count in 1000, 10000:
        (bench.folder / str(count)).mkdir()
        for index in range(count):
            facts["host"] = f"n{index:05}"
            facts["memory"]["total"] = (total // 2 if index % 500 == 7 else total) + index % 9 * 4096
            (bench.folder / f"{count}/{index}.json").write_text(json.dumps(facts))
    small, large = bench.medians(
        [[bench.kiln, "fleet", "compare", folder] for folder in ("1000", "10000")], 3
    )
    timed = subprocess.run(
        ["/usr/bin/time", "-f", "%M", bench.kiln, "fleet", "compare", "10000"],
        cwd=bench.folder,
        check=True,
        capture_output=True,
        text=True,
    )
    peak = int(timed.stderr) * 1024 // 10**6
    met = large / small <= 12 and peak < 300
    row(
        "`fleet compare`, 10,000 nodes",
        f"{shown(large)}, {peak} MB",
        f"1,000 nodes: {shown(small)}",
        f"{large / small:.1f}× its time",
        f"at most 12×, under 300 MB: {'met' if met else 'MISSED'}",
    )
