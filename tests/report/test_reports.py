import re
import xml.etree.ElementTree as ElementTree

from stand_in import install_compiler, project


def sections_of(page):
    """The HTML below each heading, in their order."""
    return dict(part.split("</h2>") for part in page.read_text().split("<h2>")[1:])


def test_the_page_has_failures_and_results_first_and_few_of_the_heaviest_files(site):
    files = project(install_compiler(site.root), light=8)
    site.recipe("good", files=files, files_to_copy=[[["*.o"], "lib"]], tests=[{"name": "t", "run": "true"}])
    site.recipe("bad", dependencies=["good"], postinstallcmds=["false"])
    record = site.json("build", "bad", "--report-dir", "out", code=1)
    assert "<h1>FAILED" in (site.root / "out/report.html").read_text().split("<h2>")[0]
    sections = sections_of(site.root / "out/report.html")
    assert [title for title in sections if title != "Preflight"] == [
        "bad/1.0 failed in step postinstall", "Modules", "Tests", "Memory", "Heaviest files", "Host"
    ]
    assert re.findall(r"\w+/1\.0(?=</td>)", sections["Modules"]) == ["bad/1.0", "good/1.0"]
    heaviest = [job["file"] for job in record["memory"]["heaviest"]]
    assert len(heaviest) == 8 and re.findall(r">([^<>]+\.c)<", sections["Heaviest files"]) == heaviest[:5]


def test_the_page_of_a_refused_build_has_the_reason_first(site):
    site.recipe("a", requires={"programs": ["no-such-tool"]})
    site.run("build", "a", "--report-dir", "out", code=3)
    sections = sections_of(site.root / "out/report.html")
    assert list(sections) == ["Preflight", "Modules", "Host"] and "no-such-tool" in sections["Preflight"]


def test_html_and_junit_keep_log_text_as_text(site):
    site.recipe(
        "a",
        tests=[
            {"name": "good", "run": "true"},
            {"name": "later", "run": "true", "tier": "model"},
            {"name": "<b>", "run": r"printf 'error: <script>]]> \001 \377\n'; false"},
        ],
    )
    site.run("build", "a", "--report-dir", "out", code=1)
    page = (site.root / "out/report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and "src=" not in page
    [suite] = ElementTree.parse(site.root / "out/junit.xml").getroot()
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("4", "1", "1")
    assert "<script>" in suite.find("testcase[@name='<b>']/failure").text
