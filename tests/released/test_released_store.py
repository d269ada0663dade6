"""What kiln 0.1.0 left in /srv, byte for byte: two installs, a failed build, a killed rebuild and a
report."""
import shutil
from pathlib import Path

import pytest
from harness import LMOD, by_name, needs_namespaces

pytestmark = needs_namespaces


@pytest.fixture
def released(site):
    shutil.copytree(Path(__file__).parent / "0.1.0", site.root / "srv", symlinks=True)
    site.wrap = ["unshare", "-rm", "sh", "-c", 'mount --bind srv /srv && exec "$@"', "sh"]
    site.prefix = Path("/srv/apps")
    site.env["KILN_ROBOT"] = f"{site.recipes}:/srv/recipes"
    return site


def test_its_installs_stay_installed_and_usable(released):
    modules = by_name(released.json("list")["modules"], "module")
    assert {name: module["inputs"] for name, module in modules.items()} == dict.fromkeys(
        ["greet/1.0", "slow/1.0", "suite/2.0"], ""
    )
    assert {finding["status"] for finding in released.json("verify")["findings"]} == {"passed"}
    assert released.json("test", "suite")["results"][0]["tests"][0]["status"] == "passed"
    loads = f'eval "$(MODULEPATH=/srv/apps/modules/all {LMOD} bash load slow)"; grep whole $EBROOTSLOW/note'
    released.recipe("new", dependencies=["suite/2.0"], postinstallcmds=["greet", loads])
    planned = released.json("plan", "new")["steps"][-1]["inputs"]
    built = released.json("build", "new")
    assert built["findings"] == []
    assert [result["already_installed"] for result in built["results"]] == [True, True, False]
    assert by_name(released.json("list")["modules"], "module")["new/1.0"]["inputs"] == planned
    (released.root / "srv/recipes/greet-src/bin/greet").write_text("#!/bin/sh\necho hi\n")
    assert "changed since" in released.run("build", "greet").stderr
    released.run("remove", "new", "suite", "slow")
    assert not list(released.root.glob("srv/apps/modules/*/s*/*"))


def test_its_failed_build_is_built_again_in_full_and_its_report_renders(released):
    assert "half/1.0 failed in step 'build'" in released.run("report", "/srv", "--format", "text").stdout
    assert "half-src/one.c needed" in released.run("check", "half", "--memory", "10M", code=3).stdout
    released.run("check", "greet", "--facts", "/srv/facts.json")
    (released.root / "srv/mended").touch()
    assert "starts afresh" in released.run("build", "half", "--resume").stderr
