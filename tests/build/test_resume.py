"""--resume: what it keeps, and what it builds again."""
import pytest
from harness import wait_until, write_tree

MAKEFILE = "all: a.o b.o c.o\n"


def change(file, old, new):
    return f"--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def patched(site, patches, **keys):
    """A recipe whose c.c does not compile unless a patch mends it."""
    for name, text in patches.items():
        (site.recipes / name).write_text(text)
    site.recipe(
        "a",
        easyblock="MakeCp",
        sources=["a-1.0.tar.gz"],
        patches=[name if name.endswith(".patch") else [name, "."] for name in patches],
        files_to_copy=[[["*.[cho]"], "lib"]],
        maxparallel=1,
        **keys,
    )


def compiled(record):
    return sorted(job["file"].removeprefix("a-1.0/") for job in record["memory"]["heaviest"])


@pytest.fixture
def sources(site):
    site.source("a", "1.0", {"a.c": "int a;\n", "b.c": "int b;\n", "c.c": "broken\n", "Makefile": MAKEFILE})


MEND = {"c.patch": change("c.c", "broken", "int c;")}
A1 = {"a.patch": change("a.c", "int a;", "int a1;")}
A2 = {"a.patch": change("a.c", "int a;", "int a2;")}


@pytest.mark.parametrize(
    "before, after, again, text",
    [
        ({}, {}, ["c.c"], "int a;"),
        (A1, A1, ["c.c"], "int a1;"),
        (A1, A2, ["a.c", "c.c"], "int a2;"),
        (A1, {}, ["a.c", "c.c"], "int a;"),
        ({"extra.h": ""}, {}, ["a.c", "b.c", "c.c"], "int a;"),
    ],
    ids=["first", "added", "edited", "dropped", "a file goes"],
)
def test_changed_patches_rebuild_only_what_they_change(site, sources, before, after, again, text):
    patched(site, before)
    assert "add --resume" in site.run("build", "a", code=1).stdout
    patched(site, {**after, **MEND})
    record = site.json("build", "a", "--resume")
    assert compiled(record) == again and record["results"][0]["resumed"] == ("b.c" not in again)
    assert (site.tree("a/1.0") / "lib/a.c").read_text().strip() == text
    assert not (site.tree("a/1.0") / "lib/extra.h").exists()


def test_a_patch_that_does_not_apply_costs_no_objects(site, sources):
    patched(site, A1)
    site.run("build", "a", code=1)
    patched(site, {**A2, "c.patch": change("c.c", "not there", "int c;")})
    assert site.json("build", "a", "--resume", code=1)["results"][0]["cause"] == "patch"
    patched(site, {**A1, **MEND})
    assert compiled(site.json("build", "a", "--resume")) == ["c.c"]


def test_other_sources_start_afresh_and_say_so(site, sources):
    patched(site, A1)
    site.run("build", "a", code=1)
    site.source("a", "1.0", {"a.c": "int a;\n", "b.c": "", "c.c": "", "Makefile": MAKEFILE})
    done = site.run("build", "a", "--resume")
    assert "starts afresh" in done.stderr and "since resuming" not in done.stdout
    assert (site.tree("a/1.0") / "lib/b.c").read_text() == ""


def test_a_patch_that_is_only_touched_repeats_nothing(site, sources):
    patched(site, A1)
    site.run("build", "a", code=1)
    patched(site, A1)
    done = site.run("build", "a", "--resume", code=1)
    assert "a/1.0: patch" not in done.stderr and "since resuming" in done.stdout


def test_the_runs_of_a_resumed_build_join_into_one_report(site, sources):
    patched(site, {})
    first = site.json("build", "a", "--report-dir", "one", code=1)
    patched(site, MEND)
    second = site.json("build", "a", "--resume", "--report-dir", "two")
    whole = site.json("report", "one", "two")
    [result] = whole["results"]
    assert (whole["status"], result["resumed"], compiled(whole)) == ("success", False, ["a.c", "b.c", "c.c"])
    assert whole["seconds"] == pytest.approx(first["seconds"] + second["seconds"])
    assert whole["memory"]["jobs"] == 3
    builds = [step for step in result["steps"] if step["name"] == "build"]
    assert [step["status"] for step in builds] == ["failed", "success"]
    assert builds[1]["started"] > first["seconds"]
    assert "named twice" in site.run("report", "one", "one", code=2).stderr


def test_a_run_whose_patch_failed_joins_too_and_one_in_another_prefix_does_not(site, sources):
    patched(site, {})
    site.run("build", "a", "--report-dir", "one", code=1)
    patched(site, {"c.patch": change("c.c", "not there", "")})
    site.run("build", "a", "--resume", "--report-dir", "two", code=1)
    patched(site, MEND)
    site.run("build", "a", "--resume", "--report-dir", "three")
    assert site.json("report", "one", "two", "three")["status"] == "success"
    site.run("build", "a", "--prefix", "other", "--report-dir", "elsewhere")
    assert "does not resume" in site.run("report", "one", "elsewhere", code=2).stderr


def test_new_patches_meet_neither_configure_edits_nor_the_failed_tree(site):
    lists = 'project(a NONE)\noption(ON_ "" {})\nif(ON_)\ninstall(FILES note DESTINATION lib)\nendif()\n'
    site.source("a", "1.0", {"CMakeLists.txt": lists.format("OFF"), "note": "x\n"})
    (site.recipes / "on.patch").write_text(
        change("CMakeLists.txt", 'option(ON_ "" OFF)', 'option(ON_ "" ON)').replace("-1 +1", "-2 +2")
    )
    keys = {"easyblock": "CMakeMake", "sources": ["a-1.0.tar.gz"]}
    keys["preconfigopts"] = "sed -i s/x/xx/ %(start_dir)s/note &&"
    keys["postinstallcmds"] = ["echo once >> %(installdir)s/log", "test -e %(installdir)s/lib/note"]
    site.recipe("a", **keys)
    site.run("build", "a", code=1)
    site.recipe("a", patches=["on.patch"], **keys)
    assert "CMakeLists.txt has changed" in site.run("build", "a", "--resume").stderr
    assert (site.tree("a/1.0") / "lib/note").read_text() == "xx\n"
    assert (site.tree("a/1.0") / "log").read_text() == "once\n"


def test_a_component_is_not_patched_twice(site, sources):
    (site.recipes / "c.patch").write_text(MEND["c.patch"])
    component = {
        "easyblock": "MakeCp",
        "sources": ["a-1.0.tar.gz"],
        "start_dir": "a-1.0",
        "patches": ["c.patch"],
        "prebuildopts": f"test -e {site.root}/go &&",
        "files_to_copy": [[["c.o"], "lib"]],
    }
    site.recipe("whole", components=[["a", "1.0", component]])
    site.run("build", "whole", code=1)
    (site.root / "go").touch()
    (site.recipes / "c.patch").write_text(change("c.c", "broken", "int other;"))
    site.run("build", "whole", "--resume")
    assert b"other" in (site.tree("whole/1.0") / "lib/c.o").read_bytes()


def test_files_above_the_start_folder_are_still_found(site):
    files = {"NOTES": "", "src/Makefile": f"all:\n\ttest -e {site.root}/go\n"}
    site.recipe("a", files=files, start_dir="src", files_to_copy=[[["NOTES"], "lib"]])
    site.run("build", "a", code=1)
    (site.root / "go").touch()
    site.run("build", "a", "--resume")
    assert (site.tree("a/1.0") / "lib/NOTES").exists()


def test_resume_keeps_objects_and_takes_an_edit(site):
    files = {"a.c": "int a;\n", "b.c": "broken\n", "Makefile": "all: a.o b.o\n"}
    site.recipe("a", files=files, files_to_copy=[[["*.o"], "lib"]], maxparallel=1)
    site.run("build", "a", code=1)
    (site.recipes / "a-src/b.c").write_text("int b;\n")
    record = site.json("build", "a", "--resume")
    assert [job["file"] for job in record["memory"]["heaviest"]] == ["a-src/b.c"]
    assert len(list(site.tree("a/1.0").glob("lib/*.o"))) == 2


def test_what_a_failed_rule_wrote_is_not_taken_as_done(site):
    rule = f"data:\n\t(echo one; test -e {site.root}/go && echo two) > data\n"
    files = {"Makefile": "all:\n\t$(MAKE) -C sub\n", "sub/Makefile": rule}
    site.recipe("a", files=files, files_to_copy=[[["sub/data"], "lib"]])
    site.run("build", "a", code=1)
    (site.root / "go").touch()
    assert "unpack is done already" in site.run("build", "a", "--resume").stderr
    assert (site.tree("a/1.0") / "lib/data").read_text() == "one\ntwo\n"


def test_a_target_that_an_interrupted_make_keeps_is_not_taken_as_done(site):
    wait = f"test -e {site.root}/go || {{ touch {site.root}/halfway; sleep 600; }}"
    makefile = f".PRECIOUS: data\ndata:\n\techo one >data; {wait}; echo two >>data\n"
    site.recipe("a", files={"Makefile": makefile}, files_to_copy=[[["data"], "lib"]], buildopts="2>/dev/null")
    build = site.start("build", "a")
    wait_until((site.root / "halfway").exists)
    build.terminate()
    build.communicate()
    (site.root / "go").touch()
    assert "unpack is done already" in site.run("build", "a", "--resume").stderr
    assert (site.tree("a/1.0") / "lib/data").read_text() == "one\ntwo\n"


@pytest.mark.parametrize("make, quiet", [("mkdir", ""), ("touch", ">log 2>&1")])
def test_a_failed_test_is_not_taken_as_passed(site, make, quiet):
    makefile = f"all:\ncheck: results\nresults:\n\t{make} results; false\n"
    keys = {"files_to_copy": ["Makefile"], "runtest": "check", "testopts": quiet}
    site.recipe("a", files={"Makefile": makefile}, **keys)
    site.run("build", "a", code=1)
    assert "failed in step 'runtest'" in site.run("build", "a", "--resume", code=1).stdout


SKIPPING = "test -e out || cat a.c >out"


@pytest.mark.parametrize(
    "rules, keys",
    [
        ("", {"instead_of_step": {"build": "sh ./skip"}}),
        ("", {"instead_of_step": {"build": "test -e ~/.out || cp a.c ~/.out; cp ~/.out out"}}),
        ("", {"before_step": {"configure": "sh ./skip"}}),
        ("", {"prebuildopts": "sh ./skip &&"}),
        ("all: out\nout:\n\tcat a.c >out\n", {}),
        ("out: other.o\n\tcp other.o out\nother.o:\n\tcc -c a.c -o other.o\n", {}),
    ],
    ids=["script", "home", "configure", "prebuildopts", "no prerequisite", "object"],
)
def test_a_changed_patch_reaches_output_that_its_step_would_skip(site, rules, keys):
    files = {"a.c": "int old;\n", "skip": SKIPPING, "configure": "#!/bin/sh\n"}
    site.source("a", "1.0", {**files, "Makefile": rules + "all:\ninstall:\n"})
    keys = {"easyblock": "ConfigureMake", "sources": ["a-1.0.tar.gz"], "patches": ["a.patch"], **keys}
    checks = {"sanity_check_paths": {"files": ["out"]}, "sanity_check_commands": [f"ls {site.root}/go"]}
    site.recipe("a", after_step={"install": "cp out %(installdir)s"}, **checks, **keys)
    (site.recipes / "a.patch").write_text(change("a.c", "int old;", "int first;"))
    assert "step 'sanity'" in site.run("build", "a", code=1).stdout
    (site.recipes / "a.patch").write_text(change("a.c", "int old;", "int second;"))
    (site.root / "go").touch()
    site.run("build", "a", "--resume")
    assert b"second" in site.tree("a/1.0/out").read_bytes()


def test_a_changed_patch_reaches_what_cmake_makes_without_knowing_from_what(site):
    lists = """project(a NONE)
        add_custom_command(OUTPUT out COMMAND cp ${CMAKE_SOURCE_DIR}/table out)
        add_custom_target(made ALL DEPENDS out)
        install(FILES ${CMAKE_BINARY_DIR}/out DESTINATION lib)"""
    site.source("a", "1.0", {"CMakeLists.txt": lists, "table": "old\n"})
    keys = {"sources": ["a-1.0.tar.gz"], "patches": ["a.patch"], "sanity_check_paths": {"files": ["lib/out"]}}
    site.recipe("a", easyblock="CMakeMake", postinstallcmds=["grep second %(installdir)s/lib/out"], **keys)
    for text, code in ("first", 1), ("second", 0):
        (site.recipes / "a.patch").write_text(change("table", "old", text))
        site.run("build", "a", "--resume", code=code)


@pytest.mark.parametrize(
    "keys", [{"prebuildopts": "cp FILE make.inc &&"}, {"buildopts": "-f FILE -f Makefile"}]
)
@pytest.mark.parametrize("value", ["1", "2"])
def test_a_changed_file_that_a_step_names_is_noticed(site, keys, value):
    outside = site.root / "make.inc"
    outside.write_text("N=1\n")
    site.recipe(
        "a",
        files={"Makefile": "-include make.inc\nout:\n\techo $(N) >out\n"},
        files_to_copy=[[["out"], "lib"]],
        tests=[{"name": "t", "run": f"test -e {site.root}/flag"}],
        **{key: text.replace("FILE", str(outside)) for key, text in keys.items()},
    )
    site.run("build", "a", code=1)
    outside.write_text(f"N={value}\n")
    (site.root / "flag").touch()
    done = site.run("build", "a", "--resume")
    assert ("afresh" in done.stdout + done.stderr) == (value == "2")
    assert (site.tree("a/1.0") / "lib/out").read_text() == value + "\n"


def reading_a_header(site, **keys):
    """Its object has the header's text, and it fails until the file `flag` exists."""
    makefile = "out:\n\techo '#include <v.h>' | cc $(FLAGS) -E -P - >out\n"
    tests = [{"name": "t", "run": f"test -e {site.root}/flag"}]
    site.recipe("a", files={"Makefile": makefile}, files_to_copy=[[["out"], "lib"]], tests=tests, **keys)
    site.run("build", "a", code=1)
    (site.root / "flag").touch()


def resumed(site):
    """Whether it was, and what the install then holds."""
    record = site.json("build", "a", "--resume")
    return record["results"][-1]["resumed"], site.tree("a/1.0/lib/out").read_text().strip()


@pytest.mark.parametrize(
    "key, text",
    [
        ("buildopts", "FLAGS=-IROOT/sdk/inc"),
        ("buildopts", "FLAGS='-IROOT/later -IROOT/sdk/inc'"),
        ("buildopts", "X=ROOT/sdk FLAGS='-I$(X)/inc'"),
        ("build_cmd", "make FLAGS=-isystemROOT/sdk/inc"),
    ],
)
def test_a_changed_header_in_a_named_folder_is_noticed(site, key, text):
    write_tree(site.root, {"sdk/inc/v.h": "one"})
    reading_a_header(site, **{key: text.replace("ROOT", str(site.root))})
    write_tree(site.root, {"later/v.h" if "later" in text else "sdk/inc/v.h": "two"})
    assert resumed(site) == (False, "two")


def test_a_busy_folder_that_a_step_names_costs_no_objects(site):
    write_tree(site.root, {"inc/v.h": "one"})
    reading_a_header(site, buildopts=f"FLAGS=-I{site.root}/inc A=/usr B=/tmp C=~/ D={site.root} E=/")
    assert resumed(site) == (True, "one")


@pytest.mark.parametrize("how", ["kept", "rebuilt", "edited", "removed"])
def test_other_files_of_a_dependency_with_the_same_inputs_are_noticed(site, how):
    write_tree(site.root, {"v.h": "one"})
    copy = f"install -Dm644 {site.root}/v.h %(installdir)s/include/v.h; touch %(installdir)s/note"
    site.recipe("low", postinstallcmds=[copy])
    site.recipe("middle", dependencies=["low/1.0"])
    reading_a_header(site, dependencies=["middle/1.0"])
    if how == "rebuilt":
        write_tree(site.root, {"v.h": "two"})
        site.run("build", "low", "--rebuild")
    if how == "edited":
        site.tree("low/1.0/include/v.h").write_text("two")
    if how == "removed":
        site.tree("low/1.0/note").unlink()
    assert resumed(site) == (how == "kept", "two" if how in ("rebuilt", "edited") else "one")
