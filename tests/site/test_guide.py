"""Runs the commands of the guides, and the shell steps of the workflow."""
import re
import shutil
import subprocess
from pathlib import Path

import yaml
from fake_github import git
from harness import KILN, ROOT, needs_namespaces, write_tree

pytestmark = needs_namespaces


def shell(site, script, folder=None, code=0, **variables):
    environment = {**site.env, "PATH": f"{Path(KILN).parent}:{site.env['PATH']}", **variables}
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder or site.root, env=environment, text=True, capture_output=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def examples(page, until=None):
    """Each command of a page, with the output that the page shows for it: None in a block of plain shell."""
    text = (ROOT / "docs" / page).read_text()
    text = text[: text.index(until)] if until else text
    for kind, block in re.findall(r"(?ms)^```(sh|console)\n(.*?)^```$", text):
        if kind == "sh":
            yield block, None
        else:
            for example in re.split(r"(?m)^\$ ", block)[1:]:
                command, *shown = example.splitlines()
                yield command, shown


def shown_as_pattern(lines):
    """`...` stands for anything. Numbers, digests and the width of columns may differ."""
    pattern = ""
    for line in filter(None, lines):
        if line == "...":
            pattern += r"(?:.*\n)*?"
            continue
        words = r" +".join(".*" if word == "..." else re.escape(word) for word in line.split())
        pattern += " *" + re.sub(r"[0-9a-f]*[0-9][0-9a-f]*", "[0-9a-f]+", words) + r" *\n"
    return pattern


def test_the_first_build_and_the_site_go_as_their_pages_show(site):
    steps = [*examples("first-build.md"), *examples("site.md", until="That ends the tour")]
    script = "exec 2>&1\n" + "".join(f'{command}\necho "@@ $?"\n' for command, _ in steps)
    del site.env["KILN_ROBOT"]
    said = re.split(r"(?m)^@@ (\d+)\n", shell(site, "set +e\n" + script, KILN_OFFLINE="true"))
    failures = []
    for (command, shown), output, code in zip(steps, said[:-1:2], said[1::2], strict=True):
        output = re.sub(r"(?m)^\n", "", output.replace(str(site.root), "/home/me"))
        assert shown is None or re.fullmatch(shown_as_pattern(shown), output), f"$ {command}\n{output}"
        if code != "0":
            failures.append((command, int(code)))
    broken = "kiln build recipes/root-1.0.yaml"
    assert failures == [("kiln build big.yaml", 3), (broken, 1), (broken, 1)]
    assert "module load hello/1.0" in (site.root / "tour/software.html").read_text()
    assert "pkg:generic/hello@1.0" in (site.root / "tour/site.cdx.json").read_text()
    software = site.root / "apps/software"
    assert sorted(software.glob("*/*")) == [software / "hello/1.1", software / "welcome/1.0"]


def test_an_easystack_file_is_synced_and_its_toolchain_retired(site):
    core = {"toolchain": {"name": "GCCcore", "version": "13.3.0"}, "label": "-GCCcore-13.3.0"}
    files = {"easyblock": "Tarball", "sanity_check_paths": {"files": ["README"], "dirs": []}, **core}
    site.easyconfig("binutils", "2.42")
    site.easyconfig("GCCcore", "13.3.0", builddependencies=[("binutils", "2.42")])
    site.easyconfig("zlib", "1.3.1", files={"README": "zlib"}, **files)
    site.easyconfig("libpng", "1.6.43", files={"README": "png"}, dependencies=[("zlib", "1.3.1")], **files)
    easystack = re.search(r"(?s)```yaml\n(# easystack.yaml.*?)```", (ROOT / "docs/easybuild.md").read_text())
    (site.root / "easystack.yaml").write_text(easystack[1])
    site.env["KILN_PREFIX"] = str(site.prefix)

    def run(page, start):
        (block,) = [command for command, _ in examples(page) if command.startswith(start)]
        return shell(site, block)

    assert "* libpng/1.6.43-GCCcore-13.3.0" in run("easybuild.md", "kiln sync easystack.yaml")
    assert len(site.installed()) == 4
    run("store.md", "kiln remove GCCcore")
    assert list((site.prefix / "software").glob("*/*")) == []


def test_the_workflow_tests_a_pull_request_and_installs_its_merge(site, github):
    jobs = yaml.safe_load((ROOT / "docs/site-workflow.yaml").read_text())["jobs"]
    origin = github.folder / "site"
    site.run("cache", "keygen", "site.key")
    site.env.update(
        KILN_PREFIX=str(site.prefix), KILN_CACHE=f"{site.root}/cache", KILN_TRUST=f"{site.root}/site.key.pub"
    )

    def commit(files, lock=True):
        write_tree(origin, files)
        if lock:
            shell(site, "kiln sync site.yaml --lock-only", origin)
        git(origin, "add", ".")
        git(origin, "commit", "-qm", "Change")
        return shell(site, "git rev-parse HEAD", origin).strip()

    def run(job, **variables):
        return shell(site, "\n".join(step.get("run", "") for step in jobs[job]["steps"]), origin, **variables)

    recipe = "name: {}\nversion: 1.0\neasyblock: Bundle\ndependencies: [{}]\n".format
    wanted = "modules: [{}]\nrobot: [recipes]\nrules: [policy.yaml]\n".format
    policy = "rules: [{add: {postinstallcmds: ['true']}}]"
    base = commit(
        {"site.yaml": wanted("lib"), "policy.yaml": policy, "recipes/lib-1.0.yaml": recipe("lib", "")}
    )
    run("install")
    shutil.rmtree(site.prefix)
    git(origin, "checkout", "-qb", "change")
    github.pulls.append({"title": "Change", "head": "site:change", "base": "main"})
    summary = site.root / "summary"
    pull = {"NUMBER": "1", "BASE": base, "GITHUB_STEP_SUMMARY": str(summary), "RUNNER_TEMP": str(site.root)}
    head = commit({"site.yaml": wanted("app"), "recipes/app-1.0.yaml": recipe("app", "lib")}, lock=False)
    run("test", COMMIT=head, code=3, **pull)
    assert "app/1.0: it is not in the lock" in summary.read_text()
    run("test", COMMIT=commit({}), **pull)
    assert re.search(r'\+ +"module": "app/1.0"', summary.read_text())
    assert "Build succeeded for 1 out of 1" in github.comments[0]["body"] and site.installed() == ["lib/1.0"]
    assert re.search("pushed +app/1.0", run("install"))
