"""The generic easyblocks that are files of rules, with their real tools."""

import shutil
import subprocess

import pytest
from harness import module_load, write_tree

HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); }\n'
SCRIPT = "#!/bin/sh\necho hello\n"
SCONSTRUCT = "Alias('install', Install(ARGUMENTS['PREFIX'] + '/bin', Program('demo.c')))\n"
GO = 'package main\nimport "fmt"\nfunc main() { fmt.Println("hello") }\n'
CHECKED = {"sanity_check_paths": {"files": ["bin/demo"], "dirs": []}}


def needs(program):
    return pytest.mark.skipif(
        not shutil.which(program, path="/usr/bin"), reason=f"{program} is not installed"
    )


@pytest.mark.parametrize(
    "easyblock, files, keys",
    [
        ("BinariesTarball", {"demo": SCRIPT, "docs/README": ""}, {}),
        pytest.param("SCons", {"demo.c": HELLO, "SConstruct": SCONSTRUCT}, CHECKED, marks=needs("scons")),
        pytest.param("GoPackage", {"main.go": GO}, {"modulename": "example.org/demo"}, marks=needs("go")),
    ],
)
def test_it_installs_a_program(site, easyblock, files, keys):
    site.run("build", site.easyconfig("demo", easyblock=easyblock, files=files, **keys), "--offline")
    assert module_load(site, "demo/1.0", "demo") == "hello\n"


def test_a_jar_joins_the_class_path(site):
    write_tree(site.recipes, {"demo.jar": "PK"})
    paths = {"files": ["demo.jar"], "dirs": []}
    site.run(
        "build", site.easyconfig("demo", easyblock="JAR", sources=["demo.jar"], sanity_check_paths=paths)
    )
    assert module_load(site, "demo/1.0", "echo $CLASSPATH") == f"{site.tree('demo/1.0')}/demo.jar:.\n"


@needs("rpmbuild")
def test_an_rpm_is_unpacked_and_its_scripts_do_not_run(site):
    spec = (
        "Name: demo\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\nBuildArch: noarch\n%description\nd\n"
        f"%install\ninstall -D {site.root}/demo %{{buildroot}}/usr/bin/demo\n"
        f"%post\ntouch {site.root}/ran\n%files\n/usr/bin/demo\n"
    )
    write_tree(site.root, {"demo.spec": spec, "demo": SCRIPT})
    subprocess.run(["rpmbuild", "-bb", "--quiet", "demo.spec"], cwd=site.root, env=site.env, check=True)
    rpm = shutil.copy(next(site.root.glob("rpmbuild/RPMS/*/*.rpm")), site.recipes / "demo.rpm")
    paths = {"files": ["usr/bin/demo"], "dirs": []}
    site.run("build", site.easyconfig("demo", easyblock="Rpm", sources=[rpm.name], sanity_check_paths=paths))
    assert module_load(site, "demo/1.0", "demo") == "hello\n"
    assert not (site.root / "ran").exists()


def r_package(name, code, depends="base"):
    description = (
        f"Package: {name}\nVersion: 1.0\nTitle: t\nDescription: d.\nLicense: MIT\nDepends: {depends}\n"
    )
    return {"DESCRIPTION": description, "NAMESPACE": 'exportPattern(".")\n', "R/code.R": code}


@needs("R")
def test_r_extensions_build_on_a_package_of_another_module(site):
    site.easyconfig("one", easyblock="RPackage", files=r_package("one", "one <- function() 1\n"))
    site.source("two", "1.0", r_package("two", "two <- function() one() + 1\n", "one"))
    keys = {
        "exts_defaultclass": "RPackage",
        "exts_list": [("two", "1.0")],
        "modextrapaths": {"R_LIBS_SITE": ""},
    }
    site.easyconfig("both", dependencies=[("one", "1.0")], **keys)
    site.run("build", "both", "--offline")
    assert module_load(site, "both/1.0", "Rscript -e 'library(two); cat(two())'") == "2"
    libraries = "Rscript -e 'writeLines(.libPaths())'"
    usual = subprocess.check_output(libraries, shell=True, env=site.env, text=True).split()
    assert set(module_load(site, "both/1.0", libraries).split()) > set(usual)
    assert site.json("list", "both")["modules"][0]["packages"] == [
        {"kind": "cran", "name": "two", "version": "1.0"}
    ]


@needs("ompi_info")
def test_the_systems_mpi_becomes_a_module_only_under_its_own_version(site):
    wrong = site.json("build", site.easyconfig("OpenMPI", "0.1", easyblock="SystemMPI"), code=1)
    assert wrong["results"][0]["failure"]["step"] == "configure"
    site.run("build", site.easyconfig("OpenMPI", "system", easyblock="SystemMPI"))
    version = module_load(site, "OpenMPI/system", "echo $EBVERSIONOPENMPI").strip()
    assert version[0].isdigit() and version in subprocess.check_output(["ompi_info", "--version"], text=True)


@needs("openssl")
def test_the_systems_openssl_is_wrapped_if_it_is_new_enough(site):
    series = subprocess.check_output(["/usr/bin/openssl", "version"], text=True).split()[1].split(".")[0]
    site.source("own", "1", {"configure": "#!/bin/sh\necho building its own; exit 1\n"})
    own = ("own", "1", {"easyblock": "ConfigureMake", "sources": ["own-1.tar.gz"], "start_dir": "own-1"})
    keys = {"easyblock": "EB_OpenSSL_wrapper", "components": [own]}
    failed = site.json(
        "build", site.easyconfig("OpenSSL", series, minimum_openssl_version="99", **keys), code=1
    )
    assert "building its own" in open(failed["results"][0]["failure"]["log"]).read()
    site.run("build", site.easyconfig("OpenSSL", series, **keys))
    assert (site.tree(f"OpenSSL/{series}") / "bin/openssl").samefile("/usr/bin/openssl")
