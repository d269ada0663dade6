"""The source keeps to the order of rooms that the architecture page gives."""
import re

from harness import ROOT


def test_a_room_includes_only_itself_and_rooms_above_it():
    page = (ROOT / "docs/dev/architecture.md").read_text()
    rooms = [ROOT / folder for folder in re.findall(r"(?m)^\| `(src/\w+|probes)/` \|", page)]
    assert sorted(rooms) == sorted([ROOT / "probes", *(ROOT / "src").iterdir()])
    names = [room.name for room in rooms]
    upward = [
        f"{file.relative_to(ROOT)} includes {name}"
        for position, room in enumerate(rooms)
        for file in room.rglob("*.?pp")
        for name in re.findall(r'#include "(\w+)/', file.read_text())
        if names.index(name) > position
    ]
    assert upward == []
