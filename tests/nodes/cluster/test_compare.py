import json

from harness import by_name

GIB = 1 << 30


def save(folder, host, gib=192, gpus=0, model="Xeon", driver="12.4"):
    number = int("0" + "".join(filter(str.isdigit, host)))
    devices = [{"name": "A100", "memory": 80 * GIB, "uuid": f"GPU-{host}-{i}"} for i in range(gpus)]
    folder.mkdir(exist_ok=True)
    (folder / f"{host}.json").write_text(
        json.dumps(
            {
                "schema": 1,
                "host": host,
                "os": {"load": number},
                "cpu": {"model": model, "cores": 40},
                "memory": {"total": gib * GIB - (number % 7 << 20), "available": number},
                "cuda": {"state": "present", "driver": driver, "devices": devices}
                if gpus
                else {"state": "absent"},
            }
        )
    )


def test_three_types_are_three_groups_and_no_outliers(site):
    for i in range(1, 61):
        save(site.root / "f", f"n{i:03}", **({"gpus": 4} if i > 55 else {"gib": 1536} if i > 53 else {}))
    result = site.json("fleet compare", "f")
    assert [group["hostlist"] for group in result["groups"]] == ["n[001-053]", "n[056-060]", "n[054-055]"]
    assert result["outliers"] == []
    assert by_name(result["groups"][2]["differences"], "fact")["total_memory"]["value"] == "1.5 TiB"


def test_odd_nodes_drift_and_the_grid(site):
    for folder in "before", "now":
        for i in range(1, 129):
            save(site.root / folder, f"gpu{i:03}", gpus=4)
        save(site.root / folder, "login", model="EPYC", gib=64)
    save(site.root / "now", "gpu017", gpus=4, gib=176)
    assert (
        "gpu017: total_memory 176 GiB, its 127 peers have 192 GiB"
        in site.run("fleet", "compare", "now").stdout
    )
    for host in "gpu020", "gpu021":
        save(site.root / "now", host, gpus=3)
    (site.root / "now/gpu128.json").unlink()
    result = site.json("fleet compare", "now", "--baseline", "before", "--html", "grid.html")
    assert [outlier["host"] for outlier in result["outliers"]] == ["gpu017", "gpu020", "gpu021"]
    assert {drift["hostlist"]: drift["differences"][0]["fact"] for drift in result["drift"]} == {
        "gpu017": "total_memory",
        "gpu[020-021]": "cuda.devices",
        "gpu128": "node",
    }
    page = (site.root / "grid.html").read_text()
    assert (page.count("<span"), page.count('class="odd"')) == (128, 3)


def test_a_smaller_type_and_a_lone_login_node_are_no_outliers(site):
    for i in range(52):
        save(site.root / "f", f"node{i:03}", gib=192 if i < 40 else 96 if i < 48 else 768)
    save(site.root / "f", "login1", gib=64)
    result = site.json("fleet compare", "f")
    assert [len(group["nodes"]) for group in result["groups"]] == [40, 8, 4, 1] and result["outliers"] == []


def test_a_broken_file_is_named(site):
    save(site.root / "f", "a")
    (site.root / "f/b.json").write_text('{"schema": 1, "host"')
    assert "b.json: not JSON" in site.run("fleet", "compare", "f", code=2).stderr
