"""grype's matcher on kiln's bill of materials, with a database of made-up advisories."""

import contextlib
import json
import shutil
import sqlite3
import subprocess

import pytest
from harness import write_tree

GRYPE = shutil.which("grype")
ADVISORIES = [
    ("python", "torch", "<2.2"),
    ("python", "ruamel-yaml", "<0.18.6"),
    ("python", "wheel", "<0.46"),
    ("python", "six", "<1.16"),
    ("R-package", "commonmark", "<1.9.2"),
    ("rust-crate", "time", "<0.2.23"),
]


def grype(site, *words):
    environment = {
        "HOME": str(site.root),
        "GRYPE_DB_AUTO_UPDATE": "false",
        "GRYPE_DB_VALIDATE_AGE": "false",
        "GRYPE_CHECK_FOR_APP_UPDATE": "false",
    }
    return subprocess.check_output([GRYPE, *words], env=environment, cwd=site.root, text=True)


def import_advisories(site):
    file = site.root / "vulnerability.db"
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        database.execute(
            "create table `db_metadata` (`build_timestamp` datetime not null, `model` integer not null,"
            " `revision` integer not null, `addition` integer not null)"
        )
        database.execute("insert into db_metadata values ('2026-01-01 00:00:00+00:00', 6, 0, 0)")
    # grype adds the other tables as it imports.
    grype(site, "db", "import", file)
    shutil.copy(site.root / ".cache/grype/db/6/vulnerability.db", file)
    with contextlib.closing(sqlite3.connect(file)) as database, database:

        def insert(table, **row):
            marks = ",".join("?" * len(row))
            return database.execute(
                f"insert into {table} ({','.join(row)}) values ({marks})", [*row.values()]
            ).lastrowid

        insert("providers", id="test")
        for ecosystem, name, versions in ADVISORIES:
            about = insert("blobs", value=json.dumps({"id": f"TEST-{name}"}))
            ranges = insert("blobs", value=json.dumps({"ranges": [{"version": {"constraint": versions}}]}))
            advisory = insert(
                "vulnerability_handles",
                name=f"TEST-{name}",
                status="active",
                provider_id="test",
                blob_id=about,
            )
            package = insert("packages", ecosystem=ecosystem, name=name)
            insert("affected_package_handles", vulnerability_id=advisory, package_id=package, blob_id=ranges)
    grype(site, "db", "import", file)


@pytest.mark.slow
@pytest.mark.skipif(not GRYPE, reason="grype is not on the PATH")
def test_grype_finds_the_packages_that_the_files_show(site):
    recipe = "name = 'PyTorch'\nversion = '2.1'\neasyblock = 'PythonBundle'\ncrates = [('time', '0.1.45')]\n"
    recipe += "exts_list = [('ruamel.yaml', '0.18.6'), ('six', '1.16.0')]\n"
    files = {
        "easybuild/PyTorch-2.1.eb": recipe,
        "R/commonmark/DESCRIPTION": "Package: commonmark\nVersion: 1.8.0\nBuilt: R 4.2.2\n",
    }
    for folder in "torch-2.1", "ruamel.yaml-0.18.5", "six-1.16.0", "setuptools/_vendor/wheel-0.45.1":
        name, version = folder.split("/")[-1].split("-")
        files[f"lib/python3.11/site-packages/{folder}.dist-info/METADATA"] = (
            f"Name: {name}\nVersion: {version}\n"
        )
    write_tree(site.tree("PyTorch/2.1"), files)
    site.run("sbom", "--output", "site.cdx.json")
    import_advisories(site)
    matches = json.loads(grype(site, "sbom:site.cdx.json", "--output", "json"))["matches"]
    assert {match["artifact"]["purl"] for match in matches} == {
        "pkg:pypi/torch@2.1",
        "pkg:pypi/ruamel.yaml@0.18.5",
        "pkg:pypi/wheel@0.45.1",
        "pkg:cran/commonmark@1.8.0",
        "pkg:cargo/time@0.1.45",
    }
