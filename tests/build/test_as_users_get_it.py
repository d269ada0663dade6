"""What a build checks of its install, and what its module leaves to the user."""
import os
import subprocess

import pytest
from harness import by_name, module_load, needs_namespaces, write_tree

SOURCES = {"part.c": "int part(void) { return 0; }\n", "a.c": "int part(void); int main(void) { part(); }\n"}
LIBRARY = "mkdir -p {0} && cc -shared -fPIC part.c -o {0}/libpart.so"


def linked_against(site, folder, into="bin"):
    command = LIBRARY.format(folder) + f" && cc a.c -o a -L{folder} -Wl,-rpath,{folder} -lpart"
    site.recipe("a", files=SOURCES, build_cmd=command, maxparallel=1, files_to_copy=[[["a"], into]])


def test_a_program_that_needs_its_build_folder_fails(site):
    linked_against(site, "$PWD")
    [result] = site.json("build", "a", code=1)["results"]
    assert "bin/a lacks libpart.so" in result["reason"] and not site.tree("a/1.0").exists()


def test_a_stubs_folder_in_the_rpath_fails(site):
    linked_against(site, site.root / "cuda/stubs")
    assert f"bin/a has {site.root}/cuda/stubs" in site.json("build", "a", code=1)["results"][0]["reason"]


def test_a_rebuild_checks_the_new_libraries_and_only_warns_of_a_plugin(site):
    keys = {"files": SOURCES, "maxparallel": 1}
    keys["build_cmd"] = LIBRARY.format(".") + " && cc a.c -o a -L. -Wl,-rpath,%(installdir)s/lib -lpart"
    site.recipe("a", files_to_copy=[[["a"], "bin"], [["libpart.so"], "lib"]], **keys)
    assert site.json("build", "a")["findings"] == []
    site.recipe("a", files_to_copy=[[["a"], "bin"]], **keys)
    assert "bin/a lacks libpart.so" in site.run("build", "a", "--rebuild", code=1).stdout
    site.recipe("a", files_to_copy=[[["a"], "lib/plugins"]], **keys)
    assert by_name(site.json("build", "a", "--rebuild")["findings"])["libraries"]["status"] == "warning"


def test_a_script_with_a_long_first_line_and_an_encoding_gets_its_arguments(site):
    site.prefix = site.root / ("x" * 150)
    script = r'#!%s/python\n# coding: latin-1\nimport sys\nprint(sys.argv[1], ord("\351"))\n'
    make = f"mkdir bin; cd bin; ln -s /usr/bin/python3 python; printf '{script}' $PWD > a; chmod +x a"
    site.recipe("a", postinstallcmds=["cd %(installdir)s; " + make])
    site.run("build", "a")
    assert module_load(site, "a/1.0", "a 'two words' </dev/null") == "two words 233\n"


@pytest.mark.parametrize("way", [[], ["--no-namespace", "--no-sandbox"]], ids=["namespace", "journal"])
def test_a_recipe_may_remove_its_install_folder_and_make_it_again(site, way):
    site.recipe("a", "0.9", postinstallcmds=["touch %(installdir)s/other"])
    keys = {"files": {"bin/a": "new"}, "builddependencies": ["a/0.9"], "build_cmd": "true"}
    keys.update(easyblock="ConfigureMake", configure_cmd="true", preconfigopts="rm -rf %(installdir)s &&")
    install = "test -e $EBROOTA/other && rmdir %(installdir)s && cp -r . %(installdir)s"
    site.recipe("a", install_cmd=install, **keys)
    site.run("build", "a/1.0")
    site.run("build", "a/1.0", "--rebuild", *way)
    site.recipe("a", install_cmd=install + " && false", **keys)
    assert "failed in step 'install'" in site.run("build", "a/1.0", "--rebuild", *way, code=1).stdout
    assert site.json("verify")["ok"] and (site.tree("a/1.0") / "bin/a").read_text() == "new"


@needs_namespaces
def test_module_only_needs_no_writable_install(site):
    site.recipe("a")
    site.run("build", "a")
    site.recipe("a", modextravars={"MODE": "mine"})
    software = site.prefix / "software"
    site.wrap = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', software]
    site.prefix = site.root / "mine"
    assert "read-only" in site.run("build", "a", "--module-only", "--installpath-software", software).stderr
    assert module_load(site, "a/1.0", "echo $MODE") == "mine\n"


def test_an_allocation_wins_over_the_sites_job_count_but_not_over_a_typed_one(site):
    write_tree(site.root, {".config/kiln/config.yaml": "jobs: 16\n"})
    site.recipe("a")
    site.wrap = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    job = {"SLURM_JOB_ID": "7", "SLURM_CPUS_PER_TASK": "1"}
    assert site.json("build", "a", env=job)["jobs"] == 1
    assert site.json("build", "a", "-j", 3, env=job)["jobs"] == 3


def test_show_prints_the_commands_and_plan_the_inputs_that_list_will(site):
    site.recipe("a", easyblock="ConfigureMake", sources=["nowhere.tar.gz"], dependencies=["absent/1"])
    commands = site.json("show", "a", "--commands", "-j", 2)["commands"]
    assert [(one["step"], one["run"]) for one in commands][1] == ("build", "make -j 2")
    assert commands[0]["dir"].endswith("/a-1.0") and not site.prefix.exists()
    site.easyconfig("GCCcore", "12")
    site.recipe("b", toolchain="GCCcore/12", postinstallcmds=["%(python)s -V"])
    planned = {step["module"]: step["inputs"] for step in site.json("plan", "b", "--optarch=-O1")["steps"]}
    site.run("build", "b", "--optarch=-O1")
    assert {module["module"]: module["inputs"] for module in site.json("list")["modules"]} == planned


@pytest.mark.parametrize("command", ["probe --json", "list --json", "generate man", "--help"])
def test_output_that_cannot_be_written_is_a_failure(site, command):
    with open("/dev/full", "w") as full:
        assert subprocess.run([site.program, *command.split()], env=site.env, stdout=full).returncode == 1


PRIVATE = {
    "b.c": "int b(void) { return 0; }",
    "mid.c": "int b(void); int mid(void) { return b(); }",
    "main.c": "int mid(void); int main(void) { return mid(); }",
    "wrapper": "#!/bin/sh\nLD_LIBRARY_PATH=$LD_LIBRARY_PATH:$EBROOTA/lib/own exec m\n",
}


def with_private_library(site, flags, programs):
    site.recipe(
        "a",
        files=PRIVATE,
        maxparallel=1,
        build_cmd="cc -shared b.c -o libb.so && cc -shared mid.c -o libmid.so -L. -lb && "
        f"cc main.c -o m -L. -lmid -Wl,-rpath-link,. {flags}",
        files_to_copy=[[["libb.so"], "lib/own"], [["libmid.so"], "lib"], [programs, "bin"]],
    )


INHERITED = "-Wl,--disable-new-dtags,-rpath,%(installdir)s/lib/own"


def test_a_library_may_be_found_through_a_wrapper_or_the_programs_rpath(site):
    with_private_library(site, "", ["m"])
    assert "bin/m lacks libb.so" in site.run("build", "a", code=1).stdout
    for flags, programs in [("", ["m", "wrapper"]), (INHERITED, ["m"])]:
        with_private_library(site, flags, programs)
        assert "lacks libb.so" in site.run("build", "a", "--rebuild").stderr
        module_load(site, "a/1.0", programs[-1])


def test_a_new_module_does_not_mend_a_copy_whose_rpath_leads_back(site):
    with_private_library(site, INHERITED, ["m"])
    site.run("build", "a")
    subprocess.run(["cp", "-a", site.prefix, site.root / "copy"], check=True)
    refused = site.run("build", "a", "--module-only", "--prefix", "copy", code=1).stdout
    assert f"bin/m takes its libraries from {site.prefix}" in refused
