def test_dependencies_come_first_and_once(site):
    site.recipe("base", "1.9")
    site.recipe("base", "1.10")
    site.recipe("left", dependencies=["base/1.10"])
    site.recipe("right", builddependencies=["base", "1.10"])
    site.recipe("top", dependencies=["left", ["right", "1.0"]])
    site.run("build", "base")
    assert [(step["module"], step["installed"]) for step in site.json("plan", "top")["steps"]] == [
        ("base/1.10", True), ("left/1.0", False), ("right/1.0", False), ("top/1.0", False)]


def test_a_cycle_is_a_path(site):
    for name, needs in {"top": "a", "a": "b", "b": "a"}.items():
        site.recipe(name, dependencies=[needs])
    assert "cycle: a/1.0 -> b/1.0 -> a/1.0" in site.run("plan", "top", code=2).stderr


def test_all_missing_recipes_are_named(site):
    site.recipe("zlib", "1.3")
    site.recipe("top", dependencies=["zlib/1.2", "zlip/1.3"])
    errors = site.run("plan", "top", code=2).stderr
    assert "there is zlib/1.3" in errors and "did you mean 'zlib'" in errors and "top-1.0.yaml:5" in errors
