import xml.etree.ElementTree as ElementTree


def test_html_and_junit_keep_log_text_as_text(site):
    site.recipe(
        "a",
        tests=[
            {"name": "good", "run": "sleep 0.2"},
            {"name": "later", "run": "true", "tier": "model"},
            {"name": "<b>", "run": r"printf 'error: <script>]]> \001 \377\n'; false"},
        ],
    )
    site.run("build", "a", "--report-dir", "out", code=1)
    page = (site.root / "out/report.html").read_text()
    assert page.index("<h1>FAILED") < page.index("<svg") < page.index("<h2>Tests") < page.index("<h2>Host")
    assert "<script" not in page and "&lt;script&gt;" in page and "src=" not in page
    [suite] = ElementTree.parse(site.root / "out/junit.xml").getroot()
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("4", "1", "1")
    assert "<script>" in suite.find("testcase[@name='<b>']/failure").text
