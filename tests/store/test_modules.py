import os
import subprocess
from pathlib import Path

import pytest

LMOD = Path("/usr/share/lmod/lmod/libexec/lmod")
MODULES = Path(os.environ.get("ENVIRONMENT_MODULES_CMD", "/usr/lib/x86_64-linux-gnu/modulecmd.tcl"))
TEXT = """]] ]==] { "quoted" 'too' $(touch ran) `touch ran` [exec touch ran] \\ end"""


@pytest.mark.parametrize("tool, syntax", [(LMOD, "lua"), (LMOD, "tcl"), (MODULES, "tcl")])
def test_load_and_unload(site, tool, syntax):
    if not tool.exists():
        pytest.skip(f"{tool} is not installed")
    site.recipe("my-lib")
    site.recipe(
        "app",
        dependencies=["my-lib"],
        description=TEXT + "\nsecond line",
        modextravars={"ODD": TEXT},
        postinstallcmds=["install -D /bin/true %(installdir)s/bin/app"],
    )
    site.run("build", "app", "--module-syntax", syntax)
    script = f"""module() {{ eval "$({'tclsh' if tool == MODULES else ''} {tool} bash "$@")"; }}
        module load app/1.0
        printf '%s\\n' "$EBROOTAPP" "$EBVERSIONMYMINLIB" "$(command -v app)" "$ODD"
        module unload app/1.0
        echo "left:$EBROOTAPP$EBVERSIONMYMINLIB$ODD$(command -v app)"
        module help app/1.0"""
    result = subprocess.run(
        ["bash", "-c", script],
        cwd=site.root,
        capture_output=True,
        text=True,
        env={**site.env, "LANG": "C.UTF-8", "MODULEPATH": str(site.prefix / "modules/all")},
    )
    tree = site.tree("app/1.0")
    assert result.stdout.splitlines() == [str(tree), "1.0", f"{tree}/bin/app", TEXT, "left:"], result.stderr
    assert TEXT + "\nsecond line" in result.stderr
    assert not (site.root / "ran").exists()


@pytest.mark.parametrize("tool, syntax", [(LMOD, "lua"), (LMOD, "tcl"), (MODULES, "tcl")])
def test_what_a_site_adds_to_a_module_reaches_users_and_dependents(site, tool, syntax):
    if not tool.exists():
        pytest.skip(f"{tool} is not installed")
    site.recipe(
        "lib",
        modextrapaths={"WORDS": {"paths": ["a", "b"], "delimiter": " ", "prepend": False}},
        modaliases={"hello": "echo 'a  b'"},
        modluafooter='setenv("FOOTER", root)',
        modtclfooter="setenv FOOTER $root",
        whatis=["Own line"],
    )
    site.recipe("app", dependencies=["lib"], postinstallcmds=['test "$FOOTER" = "$EBROOTLIB"'])
    assert "module tool" in site.run("check", "app", "--module-syntax", syntax, code=3).stdout
    site.env["LMOD_CMD"] = str(LMOD)
    site.run("build", "app", "--module-syntax", syntax)
    script = f"""module() {{ eval "$({'tclsh' if tool == MODULES else ''} {tool} bash "$@")"; }}
        export WORDS=first; module load lib/1.0; echo "$WORDS"; echo "$FOOTER"
        alias hello; module whatis lib/1.0"""
    environment = {**site.env, "MODULEPATH": str(site.prefix / "modules/all")}
    result = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=environment)
    tree = site.tree("lib/1.0")
    assert result.stdout.splitlines()[:2] == [f"first {tree}/a {tree}/b", str(tree)], result.stderr
    assert "a  b" in result.stdout and "Own line" in result.stderr


def test_installed_is_skipped_and_module_only_rewrites(site):
    count = f"echo >> {site.root}/builds"
    site.recipe("a", postinstallcmds=[count])
    site.run("build", "a")
    assert site.json("build", "a")["results"][0]["status"] == "skipped"
    site.recipe("a", postinstallcmds=[count], modextravars={"NEW": "value"})
    site.run("build", "a", "--module-only")
    assert 'setenv("NEW", "value")' in (site.prefix / "modules/all/a/1.0.lua").read_text()
    assert (site.root / "builds").read_text() == "\n"
    site.recipe("b")
    assert "needs an install" in site.run("build", "b", "--module-only", code=1).stdout


@pytest.mark.parametrize("tool, syntax", [(LMOD, "lua"), (LMOD, "tcl"), (MODULES, "tcl")])
def test_modules_do_not_hide_the_systems_pages_and_data(site, tool, syntax):
    if not tool.exists():
        pytest.skip(f"{tool} is not installed")
    for name in "ab":
        site.recipe(name, postinstallcmds=[f"install -D /dev/null %(installdir)s/share/man/man1/{name}.1"])
    site.run("build", "a", "b", "--module-syntax", syntax)
    script = f"""module() {{ eval "$({'tclsh' if tool == MODULES else ''} {tool} bash "$@")"; }}
        pages() {{ manpath -q | tr -s : | sed s,:$,,; }}
        show() {{ echo "$(pages) ${{XDG_DATA_DIRS:-/usr/local/share:/usr/share}}"; }}
        show; module load a b; show; module unload a; show; module unload b; show
        export XDG_DATA_DIRS=/own MANPATH=/own; module load a; module unload a; show"""
    environment = {**site.env, "MODULEPATH": str(site.prefix / "modules/all")}
    lines = subprocess.check_output(["bash", "-c", script], text=True, env=environment).splitlines()
    pages, data = lines[0].split()
    a, b = (f"{site.tree(name)}/1.0/share" for name in "ab")
    assert lines[1:3] == [f"{b}/man:{a}/man:{pages} {b}:{a}:{data}", f"{b}/man:{pages} {b}:{data}"]
    assert lines[3:] == [lines[0], "/own /own"]
