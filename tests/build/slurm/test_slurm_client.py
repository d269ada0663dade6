"""What kiln asks of Slurm's commands, with stand-ins: several clusters would need an accounting database."""
import pytest
from harness import write_tree

RECORD = '#!/bin/bash\necho "${0##*/} $*" >>"$HOME/calls"\n'
COMMANDS = {
    # It chooses the cluster "far", and runs at once a job that waits for no other.
    "sbatch": """
for word; do [[ $word == --output=* ]] && log=${word#*=}; done
[[ $* == *--dependency* ]] || bash "${@: -1}" >"$log" 2>&1
echo "$(grep -c ^sbatch "$HOME/calls")$([[ $* == *--clusters=* || $SBATCH_CLUSTERS ]] && echo ';far')"
""",
    "squeue": "echo '1|FAILED|n1|5:00|mem=1G|None'; echo '2|PENDING||5:00|mem=1G|Dependency'\n",
    "scancel": "",
    "sinfo": """
[[ $1 == --clusters=far ]] && exec echo 'p* 3000 infinite'
printf '%s\\n' 'p* 8000 infinite' 'p* 7000 infinite' 'big 64000 infinite'
""",
    "scontrol": """
[[ $NO_SCONTROL ]] && exit 1
[[ $1 == --clusters=far ]] && exec echo 'NodeName=f1 RealMemory=3000 MemSpecLimit=500 Partitions=p '
echo 'NodeName=n1 RealMemory=8000 AllocMem=0 MemSpecLimit=2000 State=IDLE Partitions=p '
echo 'NodeName=n2 RealMemory=7000 AllocMem=0 MemSpecLimit=500 State=IDLE Partitions=other,p '
echo 'NodeName=n3 RealMemory=64000 AllocMem=0 State=IDLE Partitions=big '
""",
}


def calls_of_a_failed_build(site, *args, **env):
    """The arguments of each call, by command. The first job fails while the second waits for it."""
    commands = write_tree(site.root / "bin", {name: RECORD + text for name, text in COMMANDS.items()})
    site.recipe("lib", postinstallcmds=["false"], largest_job="100GiB")
    site.recipe("app", dependencies=["lib/1.0"])
    site.run("build", "app", "--slurm", *args, env={"PATH": f"{commands}:/usr/bin:/bin", **env}, code=1)
    lines = [line.split() for line in (site.root / "calls").read_text().splitlines()]
    return {name: [words[1:] for words in lines if words[0] == name] for name in COMMANDS}


@pytest.mark.parametrize("variable", ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"])
def test_jobs_are_followed_on_the_cluster_that_took_the_first(site, variable):
    calls = calls_of_a_failed_build(site, **{variable: "near,far"})
    assert [words[0] for words in calls["sbatch"]] == ["--clusters=near,far", "--clusters=far"]
    assert {words[0] for words in calls["squeue"]} == {"--clusters=far"}
    assert calls["scancel"] == [["--clusters=far", "--quiet", "2"]]
    assert "--mem=2500M" in calls["sbatch"][0]


@pytest.mark.parametrize(
    "args, env, mib", [([], {}, 6500), (["--partition", "big"], {}, 64000), ([], {"NO_SCONTROL": "1"}, 8000)]
)
def test_a_job_asks_for_no_memory_that_nodes_keep_for_the_system(site, args, env, mib):
    calls = calls_of_a_failed_build(site, *args, **env)
    assert f"--mem={mib}M" in calls["sbatch"][0]
    assert "--clusters" not in str(calls)
