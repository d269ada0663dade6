import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from loopback import keep_to_loopback

pytest.register_assert_rewrite("harness", "stand_in")

SLOWEST = "real_kernel stack toolchain soft_roce nfs real_failures kills slurm_build governor".split()


def pytest_configure(config):
    """No test can reach a package index, or be led astray by the user's own pip, Python or cargo."""
    if hasattr(config, "workerinput"):  # a worker of xdist inherits all this
        return
    if not keep_to_loopback():
        warning = pytest.PytestWarning("this machine allows no namespaces, so the tests keep its network")
        config.issue_config_time_warning(warning, stacklevel=2)
    from harness import SYSTEM_PATH

    os.environ["PATH"] = f"{SYSTEM_PATH}:{os.environ['PATH']}"
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_", "CARGO_", "RUSTUP_", "PYENV_")) or name.lower().endswith("_proxy"):
            del os.environ[name]


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    from guest import needs_guest
    from harness import needs_root
    from slurm_lab import needs_slurm

    imply_slow = [needs_guest.mark, needs_root.mark, needs_slurm.mark]
    for item in items:
        if "stack" in item.fixturenames or any(mark in imply_slow for mark in item.iter_markers()):
            item.add_marker("slow")
    # The slowest files go first, so that no worker is left alone with one at the end.
    order = {f"test_{name}": place for place, name in enumerate(SLOWEST)}
    items.sort(key=lambda item: order.get(item.path.stem, len(order)))


@pytest.fixture
def site(tmp_path):
    from harness import Site

    return Site(tmp_path)


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """A site with the PyTorch stack built."""
    from harness import Site

    built = Site(tmp_path_factory.mktemp("stack"))
    built.run("build", "pytorch-stack")
    return built


@pytest.fixture
def github(site):
    """A stand-in GitHub with the repository site/recipes, and a site that is signed in to it."""
    from fake_github import MAINTAINER, FakeGithub, git
    from harness import write_tree

    origin = write_tree(site.root / "github/site", {"recipes/constants.yaml": "GREETING: hello\n"})
    git(origin, "init", "-q", "-b", "main")
    git(origin, "add", ".")
    git(origin, "commit", "-q", "-m", "Start")
    fake = FakeGithub(origin.parent)
    site.env.update(KILN_REPO="site/recipes", KILN_GITHUB_API=fake.url, GITHUB_TOKEN=MAINTAINER)
    yield fake
    fake.server.shutdown()


@pytest.fixture
def open_site():
    """A site that any user may write to, with its own kiln: pytest's folders may be closed to them."""
    from harness import BUILD, Site

    with tempfile.TemporaryDirectory(prefix="kiln-test-") as folder:
        site = Site(Path(folder))
        site.root.chmod(0o777)
        subprocess.run(
            ["cmake", "--install", BUILD, "--prefix", site.root / "kiln"], check=True, capture_output=True
        )
        site.program = site.root / "kiln/bin/kiln"
        yield site
