"""Drives the real binary in a scratch prefix."""
import contextlib
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import time
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KILN_BUILD_DIR", ROOT / "build"))
KILN = str(BUILD / "kiln")
SHARED = ROOT.parent / "shared"
LMOD = "/usr/share/lmod/lmod/libexec/lmod"
# The only programs that a test may rely on are the system's, and not those of pyenv, rustup or conda.
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin"
# For a probe that is meant to hang. Those that answer have the same limit, so it must suit a busy machine.
PROBE_TIMEOUT = "--probe-timeout=3s"
# The same for `kiln validate`, which would otherwise give a driver several times as long.
DRIVER_DEADLINE = "--deadline=6s"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the test data in ../shared is not there")
needs_cuda_header = pytest.mark.skipif(
    not all((BUILD / f"fakes/lib{name}.so.1").exists() for name in ("cuda", "nvidia-ml")),
    reason="no cuda.h or no nvml.h",
)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_namespaces = pytest.mark.skipif(
    subprocess.run(["unshare", "-rmn", "true"], capture_output=True).returncode != 0,
    reason="this machine allows no user namespaces",
)


def needs_programs(*names):
    missing = [name for name in names if not shutil.which(name, path=SYSTEM_PATH)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


class Site:
    def __init__(self, root):
        self.root = root
        self.prefix = root / "prefix"
        self.recipes = root / "recipes"
        self.recipes.mkdir()
        self.program = KILN
        self.wrap = []  # goes before the kiln command
        # With no configuration at all, Slurm's commands would ask DNS for a controller.
        self.env = {
            "PATH": SYSTEM_PATH,
            "HOME": str(root),
            "KILN_ROBOT": str(self.recipes),
            "SLURM_CONF": "/dev/null",
            "KILN_FALLBACK_MIRROR": "none",
            # Steps run in the sandbox, and may leave marks here. That does not open the prefix below it.
            "KILN_WRITABLE": str(root),
        }

    @property
    def marks(self):
        """A folder for steps to write in under Landlock, which cannot open one that holds the prefix."""
        (self.root / "marks").mkdir(exist_ok=True)
        return self.root / "marks"

    def start(self, *args, env=None, **options):
        environment = {**self.env, "KILN_PREFIX": str(self.prefix), **(env or {})}
        return subprocess.Popen(
            [*self.wrap, self.program, *map(str, args)],
            env=environment,
            cwd=self.root,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )

    def run(self, *args, code=0, stdin=None, **options):
        process = self.start(*args, stdin=subprocess.PIPE, **options)
        try:
            out, err = process.communicate(stdin, timeout=900)
        finally:
            process.kill()
        assert process.returncode == code, out + err
        return subprocess.CompletedProcess(args, code, out, err)

    def json(self, command, *args, **options):
        document = json.loads(self.run(*command.split(), "--json", *args, **options).stdout)
        assert document["schema"] == 1
        return document

    def recipe(self, name, version="1.0", files=None, **keys):
        """Writes a recipe: a Bundle, or with `files` a MakeCp of a local folder."""
        keys.setdefault("easyblock", "MakeCp" if files else "Bundle")
        if files:
            write_tree(self.recipes / f"{name}-src", files)
            keys["sources"] = [{"path": f"{name}-src"}]
        path = self.recipes / f"{name}-{version}.yaml"
        path.write_text(yaml.safe_dump({"name": name, "version": version, **keys}, sort_keys=False))
        return path

    def easyconfig(self, name, version="1.0", text="", files=None, label="", **keys):
        """Writes an .eb file: a Bundle unless it says otherwise, with `files` as its one source."""
        keys = {
            "easyblock": "Bundle",
            "name": name,
            "version": version,
            "homepage": "https://example.org",
            "description": f"The {name} package.",
            **keys,
        }
        if files:
            keys["checksums"] = [self.source(name, version, files)]
            text = "sources = [SOURCE_TAR_GZ]\n" + text
        lines = "".join(f"{key} = {value!r}\n" for key, value in keys.items() if value is not None)
        path = self.recipes / f"{name}-{version}{label}.eb"
        path.write_text(lines + ("" if "toolchain" in keys else "toolchain = SYSTEM\n") + text)
        return path

    def source(self, name, version, files):
        """Writes NAME-VERSION.tar.gz beside the recipes, and returns its checksum."""
        data, digest = tarball({f"{name}-{version}/{path}": text for path, text in files.items()})
        (self.recipes / f"{name}-{version}.tar.gz").write_bytes(data)
        return digest

    def profile(self, requires, **keys):
        path = self.root / "profile.yaml"
        path.write_text(yaml.safe_dump({"name": "node", "requires": requires, **keys}, sort_keys=False))
        return path

    def extension(self, name, version="1", then="true"):
        """An entry of exts_list that installs bin/NAME."""
        install = f"install -D file %(installdir)s/bin/%(name)s; {then}"
        rules = [{"add": {"instead_of_step": {"install": install}}}]
        easyblock = {"extends": "Script", "builds_extensions": True, "rules": rules}
        write_tree(self.root / "blocks", {"Copy.yaml": yaml.safe_dump(easyblock)})
        self.env["KILN_EASYBLOCKS"] = str(self.root / "blocks")
        return [
            name,
            version,
            {"easyblock": "Copy", "checksums": [self.source(name, version, {"file": name})]},
        ]

    def site_file(self, *modules, **keys):
        path = self.root / "site.yaml"
        path.write_text(yaml.safe_dump({"modules": list(modules), **keys}, sort_keys=False))
        return path

    def commands(self):
        """The words of each command that `kiln --help` lists."""
        names = re.findall(r"(?m)^  (\w+(?: \w+)?)  +[A-Z]", self.run("--help").stdout)
        return [name.split() for name in names]

    def installed(self, *args):
        return [entry["module"] for entry in self.json("list", *args)["modules"]]

    def tree(self, module):
        return self.prefix / "software" / module


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        if text.startswith("#!"):
            (root / name).chmod(0o755)
    return root


def tarball(files):
    """The bytes and the SHA-256 of a .tar.gz. A value ("link", target) makes a symbolic link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.mode = 0o755
            if isinstance(content, tuple):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content[1], ""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content.encode()))
    data = gzip.compress(buffer.getvalue(), mtime=0)
    return data, hashlib.sha256(data).hexdigest()


def wait_until(condition, seconds=300):
    """The limit is there to end a test that hangs. It says nothing of how quick kiln should be."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)


def process_status(pid):
    """The first word of each line of /proc/PID/status; empty when the process is gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return {}
    return {key: text.split()[0] for key, text in (line.split(":", 1) for line in lines) if text.strip()}


def processes_below(pid):
    """The name, the state and the anonymous memory of a process and of each descendant."""
    tree = [pid]
    for parent in tree:
        with contextlib.suppress(OSError):
            for thread in os.listdir(f"/proc/{parent}/task"):
                tree += Path(f"/proc/{parent}/task/{thread}/children").read_text().split()
    found = filter(None, map(process_status, tree))
    return [(one["Name"], one["State"], int(one.get("RssAnon", 0)) << 10) for one in found]


def by_name(entries, key="name"):
    return {entry[key]: entry for entry in entries}


def built(record):
    return sorted(result["module"] for result in record["results"] if result["status"] == "success")


def module_load(site, module, script, check=True):
    """What `script` prints in a shell where Lmod has loaded the module."""
    shell = f'eval "$({LMOD} bash load {module})" && {script}'
    environment = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(site.root),
        "MODULEPATH": str(site.prefix / "modules/all"),
    }
    return subprocess.run(
        ["bash", "-c", shell], env=environment, text=True, capture_output=True, check=check
    ).stdout


def as_user(site, uid, groups=(), umask="022"):
    """From now on the site's kiln runs as that user, who need not have an account."""
    membership = f"--groups={','.join(map(str, groups))}" if groups else "--clear-groups"
    site.wrap = [
        "setpriv",
        f"--reuid={uid}",
        f"--regid={uid}",
        membership,
        "sh",
        "-c",
        f'umask {umask}; exec "$@"',
        "sh",
    ]
    return site
