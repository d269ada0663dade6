import pytest


@pytest.mark.parametrize("args, words", [
    (["--partition", "p"], "needs --slurm"),
    (["--slurm", "--time", "90"], "needs a unit"),
    (["--slurm", "--gpus", "many"], "a100:2"),
    (["--slurm", "--sbatch-args", "--comment 'open"], "not closed"),
    (["--slurm", "--sbatch-args", "-o log"], "--output"),
    (["--slurm", "--sbatch-args", "--mem"], "needs a value"),
    (["--slurm"], "sinfo: command not found"),
    (["--only", "app/1.0"], "needs lib/1.0, which is not installed"),
    (["--only", "other/1.0"], "not in the plan")])
def test_bad_usage_builds_nothing(site, args, words):
    site.recipe("lib")
    site.recipe("app", dependencies=["lib/1.0"])
    assert words in site.run("build", "app", *args, env={"PATH": str(site.root)}, code=2).stderr
    assert site.json("list")["modules"] == []


def test_slurm_settings_do_not_disturb_a_local_build_of_one_module(site):
    site.recipe("lib")
    site.recipe("app", dependencies=["lib/1.0"])
    [result] = site.json("build", "app", "--only", "lib/1.0", env={"KILN_PARTITION": "p"})["results"]
    assert (result["module"], result["status"], result["attempts"]) == ("lib/1.0", "success", [])
