import random

import pytest


def test_dependencies_come_first_and_once(site):
    site.recipe("base", "1.9")
    site.recipe("base", "1.10")
    site.recipe("left", dependencies=["base/1.10"])
    site.recipe("right", builddependencies=["base", "1.10"])
    site.recipe("top", dependencies=["left", ["right", "1.0"]])
    site.run("build", "base")
    assert [(step["module"], step["installed"]) for step in site.json("plan", "top")["steps"]] == [
        ("base/1.10", True),
        ("left/1.0", False),
        ("right/1.0", False),
        ("top/1.0", False),
    ]


def test_a_cycle_is_a_path(site):
    for name, needs in {"top": "a", "a": "b", "b": "a"}.items():
        site.recipe(name, dependencies=[needs])
    assert "cycle: a/1.0 -> b/1.0 -> a/1.0" in site.run("plan", "top", code=2).stderr


def test_all_missing_recipes_are_named(site):
    site.recipe("zlib", "1.3")
    site.recipe("top", dependencies=["zlib/1.2", "zlip/1.3"])
    errors = site.run("plan", "top", code=2).stderr
    assert "there is zlib/1.3" in errors and "did you mean 'zlib'" in errors and "top-1.0.yaml:5" in errors


@pytest.mark.parametrize("seed", range(10))
def test_a_plan_is_what_is_needed_once_and_in_order(site, seed):
    chance = random.Random(seed)
    names = chance.sample([f"m{i}" for i in range(40)], 40)
    needs = {name: chance.sample(names[:i], min(i, chance.randrange(4))) for i, name in enumerate(names)}
    for name, below in needs.items():
        modules = [f"{other}/1.0" for other in below]
        site.recipe(name, dependencies=modules[::2], builddependencies=modules[1::2])
    wanted = chance.sample(names, 3)
    reached = set(wanted)
    for name in reversed(names):
        reached.update(needs[name] if name in reached else [])
    order = [step["module"].split("/")[0] for step in site.json("plan", *wanted)["steps"]]
    assert sorted(order) == sorted(reached)
    assert all(order.index(other) < order.index(name) for name in order for other in needs[name])
