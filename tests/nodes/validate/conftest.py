import pytest
from harness import write_tree


@pytest.fixture
def site(site):
    """Slurm says that this node is idle. Otherwise --deep holds back while another test runs a Slurm job."""
    write_tree(site.root, {"idle/squeue": "#!/bin/sh\n"})
    site.env["PATH"] = f"{site.root}/idle:{site.env['PATH']}"
    return site
