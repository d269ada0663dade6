import pytest

pytest.register_assert_rewrite("harness")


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
