import subprocess

import pytest
from harness import LMOD, by_name, write_tree


def with_toolchain(site, name, version, toolchain, **keys):
    chain = dict(zip(("name", "version"), toolchain.split("/")))
    site.easyconfig(name, version, toolchain=chain, label="-" + toolchain.replace("/", "-"), **keys)


@pytest.fixture
def tree(site):
    for gcc in "12", "13":
        site.easyconfig("GCCcore", gcc, moduleclass="compiler")
        site.easyconfig("GCC", gcc, moduleclass="compiler", dependencies=[("GCCcore", gcc)])
        with_toolchain(site, "zlib", "1", f"GCCcore/{gcc}")
        with_toolchain(site, "OpenMPI", "4", f"GCC/{gcc}", moduleclass="mpi", dependencies=[("zlib", "1")])
        with_toolchain(site, "FFTW", "3", f"GCC/{gcc}")
        members = [("GCC", gcc), ("OpenMPI", "4", "", ("GCC", gcc))]
        site.easyconfig("gompi", gcc, easyblock="Toolchain", dependencies=members)
        members.append(("FFTW", "3", "", ("GCC", gcc)))
        site.easyconfig("gofbf", gcc, easyblock="Toolchain", dependencies=members)
        with_toolchain(site, "app", "1", f"gofbf/{gcc}", dependencies=[("zlib", "1")])
    site.env["LMOD_CMD"] = LMOD
    site.run("build", "app/1-gofbf-12", "app/1-gofbf-13", "--module-naming=hierarchical", "--hide-deps=zlib")
    return site.prefix / "modules/all"


def in_lmod(site, script):
    shell = f'module() {{ eval "$({LMOD} bash "$@")"; }}; set -e; {script}'
    environment = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(site.root),
        "MODULEPATH": f"{site.prefix}/modules/all/Core",
    }
    done = subprocess.run(
        ["bash", "-c", shell], env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_lmod_finds_loads_and_swaps_in_the_hierarchy(site, tree):
    assert sorted(
        str(file.relative_to(tree)) for file in tree.rglob("*.lua") if "12" in str(file.relative_to(tree))
    ) == [
        "Compiler/GCC/12/FFTW/3.lua",
        "Compiler/GCC/12/OpenMPI/4.lua",
        "Compiler/GCCcore/12/zlib/.1.lua",
        "Core/GCC/12.lua",
        "Core/GCCcore/12.lua",
        "Core/gofbf/12.lua",
        "MPI/GCC/12/OpenMPI/4/app/1.lua",
    ]
    spider = " ".join(in_lmod(site, "module spider app/1").split())
    assert "GCC/12 OpenMPI/4" in spider and "GCC/13 OpenMPI/4" in spider
    roots = "echo $EBROOTAPP $EBROOTZLIB $EBROOTFFTW"
    swapped = in_lmod(site, f"module load GCC/12 OpenMPI app; module swap GCC/12 GCC/13; {roots}")
    assert swapped.split()[-3:] == [
        str(site.tree(m)) for m in ("app/1-gofbf-13", "zlib/1-GCCcore-13", "FFTW/3-GCC-13")
    ]
    site.run("default", "GCC/12")
    assert in_lmod(site, "module load GCC; echo $EBVERSIONGCC") == "12\n"
    page = site.run("catalogue").stdout
    assert "module load GCC/13 OpenMPI/4 app/1" in page and "zlib" not in page


def test_list_verify_and_remove_see_the_hierarchy(site, tree):
    assert len(site.installed()) == 14 and site.json("verify")["ok"]
    theirs = f'local root = "{site.tree("theirs/2-GCC-12")}"\ndepends_on("FFTW/3")\nsetenv("THEIRS", "yes")\n'
    theirs += 'setenv("EBDEVELTHEIRS", root)\n'
    write_tree(tree, {"Compiler/GCC/12/theirs/2.lua": theirs})
    write_tree(
        site.tree("theirs/2-GCC-12") / "easybuild",
        {"theirs-2-GCC-12.eb": "name = 'theirs'\nversion = '2'\n", "theirs-2-GCC-12-easybuild-devel": ""},
    )
    with_toolchain(
        site,
        "user",
        "1",
        "GCC/12",
        dependencies=[("theirs", "2")],
        postinstallcmds=["test $THEIRS$EBVERSIONFFTW = yes3"],
    )
    site.run("build", "user")
    assert site.json("verify", "user")["ok"]
    assert 'depends_on("theirs/2")' in (tree / "Compiler/GCC/12/user/1.lua").read_text()
    theirs = by_name(site.json("list")["modules"], "module")["theirs/2-GCC-12"]
    assert theirs["dependencies"] == ["FFTW/3-GCC-12", "GCC/12"]
    needed = site.json("remove", "GCCcore/12", "--with-dependents", "--yes", code=3)["needed_by"]
    assert needed["GCC/12"] == needed["FFTW/3-GCC-12"] == ["theirs/2-GCC-12"]
    assert len(site.json("remove", "GCCcore/13", "--with-dependents", "--yes")["removed"]) == 7
    assert [file for file in tree.rglob("*.lua") if "13" in str(file.relative_to(tree))] == []


def test_two_installs_cannot_have_one_place(site, tree):
    with_toolchain(site, "app", "1", "gompi/12")
    findings = by_name(site.json("build", "app/1-gompi-12", code=3)["findings"])
    assert findings["place in the hierarchy"]["expected"] == "that MPI/GCC/12/OpenMPI/4/app/1 is free"
    assert "has hierarchical modules" in site.run("list", "--module-naming=flat", code=2).stderr


def test_a_flat_tree_gets_a_hierarchy_beside_it_without_a_build(site):
    site.easyconfig("GCCcore", "12", moduleclass="compiler")
    with_toolchain(site, "zlib", "1", "GCCcore/12", postinstallcmds=[f"echo built >> {site.root}/log"])
    site.run("build", "zlib")
    assert "has flat modules" in site.run("build", "zlib", "--module-naming=hierarchical", code=2).stderr
    site.run("build", "zlib", "--module-naming=hierarchical", "--installpath-modules=levels")
    assert (site.root / "levels/all/Compiler/GCCcore/12/zlib/1.lua").exists()
    assert (site.root / "log").read_text() == "built\n"
    assert site.json("verify")["ok"] and site.json("verify", "--installpath-modules=levels")["ok"]
    site.run("remove", "zlib")
    assert [file.parent.name for file in (site.root / "levels").rglob("*.lua")] == ["GCCcore"]
