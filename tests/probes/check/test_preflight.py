import shutil
import subprocess

import pytest
from harness import by_name, write_tree

DPKG = """Package: gone
Status: deinstall ok config-files

Package: postfix
Status: install ok installed
Provides: mail-transport-agent, default-mta (= 3)
"""


def findings(site, *args, code=3):
    return by_name(site.json("check", *args, code=code)["findings"])


def test_dpkg_provides_files_and_removed_packages(site):
    root = write_tree(
        site.root / "node",
        {
            "etc/os-release": "ID=ubuntu\nID_LIKE=debian\n",
            "var/lib/dpkg/status": DPKG,
            "usr/include/infiniband/verbs.h": "",
            "usr/lib64/libibverbs.so": "",
        },
    )
    site.recipe("a", osdependencies=["gone", ["x", "default-mta"], "IBVERBS", ["pam-devel", "libpam0g-dev"]])
    recipe = site.recipes / "a-1.0.yaml"
    recipe.write_text(recipe.read_text().replace("IBVERBS", "OS_PKG_IBVERBS_DEV"))
    found = findings(site, "a", "--sysroot", root)
    assert [finding["status"] for finding in found.values()] == ["failed", "passed", "passed", "failed"]
    assert found["osdependency pam-devel | libpam0g-dev"]["advice"] == "sudo apt-get install libpam0g-dev"


@pytest.mark.skipif(not shutil.which("rpmbuild"), reason="rpm is not installed")
def test_a_real_rpm_database(site):
    root = write_tree(
        site.root / "node",
        {
            "etc/os-release": 'ID="rocky"\nID_LIKE="rhel fedora"\n',
            "v.spec": "Name: mlnx-core\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\nBuildArch: noarch\n"
            "Provides: libibverbs-devel\n%description\nd\n%files\n",
        },
    )
    subprocess.run(
        ["rpmbuild", "--quiet", "-bb", "--define", f"_topdir {root}", root / "v.spec"],
        check=True,
        env=site.env,
    )
    subprocess.run(
        ["rpm", "--dbpath", root / "var/lib/rpm", "-i", "--justdb", "--nodeps", *root.glob("RPMS/*/*.rpm")],
        check=True,
        env=site.env,
    )
    site.recipe("a", osdependencies=["OS_PKG_IBVERBS_DEV", "OS_PKG_PAM_DEV"])
    verbs, pam = findings(site, "a", "--sysroot", root).values()
    assert verbs["found"] == "libibverbs-devel, provided by mlnx-core"
    assert pam["advice"] == "sudo dnf install pam-devel"


def test_all_problems_of_the_plan_come_at_once_and_nothing_runs(site):
    site.recipe("fine", postinstallcmds=[f"touch {site.root}/ran"])
    site.recipe("low", osdependencies=["no-such-package"], requires={"programs": ["no-such-tool"]})
    site.recipe(
        "top", dependencies=["fine", "low"], requires={"memory": "999TiB"}, sources=["nowhere.tar.gz"]
    )
    record = site.json("build", "top", "--buildpath", "/proc/version/build", code=3)
    assert set(by_name(record["findings"])) == {
        "osdependency no-such-package",
        "program no-such-tool",
        "memory",
        "source nowhere.tar.gz",
        "build folder",
    }
    assert all(
        finding["expected"] and finding["found"] and finding["advice"] for finding in record["findings"]
    )
    assert not (site.root / "ran").exists()


def test_saved_facts_judge_another_node(site):
    root = write_tree(
        site.root / "node", {"proc/meminfo": "MemTotal: 2097152 kB\n", "var/lib/dpkg/status": DPKG}
    )
    (site.root / "facts.json").write_text(site.run("probe", "--json", "--sysroot", root).stdout)
    site.recipe("a", osdependencies=["default-mta"], requires={"memory": "4G"})
    found = findings(site, "a", "--facts", "facts.json")
    assert (
        found["memory"]["found"].startswith("2 GiB")
        and found["osdependency default-mta"]["status"] == "passed"
    )


def test_a_tool_may_come_from_a_dependency(site):
    site.recipe("Frob")
    site.recipe("a", builddependencies=["Frob"], requires={"programs": ["frob"]})
    assert findings(site, "a", code=0)["program frob"]["found"] == "in a dependency"


def test_another_tools_install_is_replaced_only_on_request(site):
    write_tree(site.tree("a/1.0"), {"bin/a": "theirs"})
    site.recipe("a")
    assert "did not install" in site.run("build", "a", code=3).stdout
    site.run("build", "a", "--rebuild")


def test_an_install_that_differs_from_the_request_is_noticed(site):
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", site.root / "venv"], check=True)
    site.recipe("a", easyblock="Adopt", adopt_programs={"python3": "%(python)s"})
    site.run("build", "a")
    assert "python of a/1.0" in site.run("build", "a", "--python", "venv", code=3).stdout
    site.recipe("a", easyblock="Adopt", adopt_programs={"python": "%(python)s"})
    assert "has changed" in site.run("build", "a").stderr


RPM = """#!/bin/sh
[ -z "$LD_LIBRARY_PATH$BROKEN" ] || { echo "rpm: symbol lookup error: EVP_md2" >&2; exit 127; }
echo from-rpm
"""


def test_a_host_with_both_databases_and_an_rpm_that_may_break(site):
    root = write_tree(
        site.root / "node", {"var/lib/dpkg/status": DPKG, "var/lib/rpm/Packages": "", "bin/rpm": RPM}
    )
    site.recipe("a", osdependencies=["postfix", "from-rpm", "nowhere"])
    loaded = {"PATH": f"{root}/bin:/usr/bin", "LD_LIBRARY_PATH": "/apps/OpenSSL/lib"}

    def statuses(code):
        return [
            finding["status"]
            for finding in site.json("check", "a", "--sysroot", root, env=loaded, code=code)["findings"]
        ]

    assert statuses(3) == ["passed", "passed", "failed"]
    write_tree(root, {"bin/rpm": RPM.replace("$BROKEN", " always")})
    assert statuses(0) == ["passed", "unknown", "unknown"]
    assert "could not tell" in site.run("check", "a", "--sysroot", root, env=loaded).stdout
