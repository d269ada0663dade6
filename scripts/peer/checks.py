"""Each check prints its differences and its counts, and returns the number of differences."""
import platform
import random
import re
import shlex
from collections import Counter
from pathlib import Path
from typing import Any

from .tools import Tools, each

PYTORCH = "p/PyTorch/PyTorch-2.9.1-foss-2024a-CUDA-12.6.0.eb"


def conclude(what: str, compared: int, differences: list[str]) -> int:
    for line in differences[:40]:
        print("  " + line[:400])
    print(f"{what}: {compared - len(differences)} of {compared} agree")
    return len(differences) if compared else 1


def as_kiln_writes(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: as_kiln_writes(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_kiln_writes(item) for item in value]
    return str(value).lower() if isinstance(value, int) else value


def checksums_of(entry: Any, filename: str) -> list[str]:
    if isinstance(entry, dict):
        return checksums_of(entry.get(filename), filename)
    if isinstance(entry, list):
        return [digest for item in entry for digest in checksums_of(item, filename)]
    return [entry] if entry and len(entry) == 64 else []


def files_of(theirs: Any) -> list[Any]:
    """The name and the accepted checksums of each source and patch."""
    files = []
    for entry, checksum in zip(theirs["sources"] + theirs["patches"], theirs["checksums"] + [None] * 1000):
        name = entry.get("filename", entry.get("name")) if isinstance(entry, dict) else entry
        name = name[0] if isinstance(name, list) else name
        name = name.rsplit("/", 1)[-1] if "://" in name else name
        # Some easyblocks add sources of their own, so a checksum with a name need not be at its file's place.
        named = [entry for entry in theirs["checksums"] if isinstance(entry, dict)]
        files.append([name, checksums_of(checksum, name) or checksums_of(named, name)])
    return files


def package_sets(entries: list[Any]) -> list[Any]:
    return [
        sorted(entry) if isinstance(entry, list) and len(entry) > 1 else "".join(entry) for entry in entries
    ]


def reading_difference(theirs: Any, ours: Any, step: Any) -> str:
    if "error" in ours or step is None:
        return str(ours.get("error", "kiln cannot plan it"))
    pairs = {key: (theirs[key], ours.get(key)) for key in ("name", "version", "toolchain", "module")}
    pairs |= {
        key: (as_kiln_writes(theirs[key]), ours.get(key, [])) for key in ("sources", "patches", "checksums")
    }
    pairs["files"] = (files_of(theirs), [[file["filename"], file["checksums"]] for file in ours["files"]])
    pairs["osdependencies"] = (
        package_sets(theirs["osdependencies"]),
        package_sets(ours.get("osdependencies", [])),
    )
    modules = {entry["module"] for entry in theirs["dependencies"]}
    if theirs["toolchain"]["name"] != "system":
        modules.add("{name}/{version}".format(**theirs["toolchain"]))
    pairs["dependencies"] = (modules - set(step["dependencies"]), set(step["dependencies"]) - modules)
    pairs["builddependencies"] = (
        {entry["module"] for entry in theirs["dependencies"] if entry["build_only"]},
        set(step["build_dependencies"]),
    )
    return "; ".join(f"{key}: EasyBuild {a}, kiln {b}" for key, (a, b) in pairs.items() if a != b)


def readings(tools: Tools) -> int:
    lint = tools.kiln("lint", str(tools.collection))
    print(f"lint: {lint['files'] - lint['failed']} of {lint['files']} files read")
    everything = tools.easybuild_readings()
    theirs = [reading for reading in everything if "error" not in reading]
    print(f"EasyBuild itself reads {len(theirs)} of {len(everything)}")
    files = [reading["file"] for reading in theirs]
    steps = tools.steps(files)
    shown = each(lambda file: tools.kiln("show", file), files)
    found = {file: reading_difference(a, b, steps.get(file)) for file, a, b in zip(files, theirs, shown)}
    differences = [f"{Path(file).name}: {text}" for file, text in found.items() if text]
    return int(lint["failed"]) + conclude("readings", len(files), differences)


def plans(tools: Tools) -> int:
    def both(file: str) -> tuple[set[str], set[str]]:
        theirs = set(re.findall(r"\(module: (\S+)\)", tools.eb(Path(file).name + ".plan", "-Dr", file)))
        return theirs, {step["module"] for step in tools.kiln("plan", file).get("steps", [])}

    readable = [reading["file"] for reading in tools.easybuild_readings() if "error" not in reading]
    files = [str(tools.collection / PYTORCH), *random.Random(1).sample(readable, 100)]
    results = each(both, files)
    print(
        f"{Path(PYTORCH).name}: {len(results[0][1])} modules; in all plans: {sum(len(b) for _, b in results)}"
    )
    return conclude(
        "plans",
        len(files),
        [
            f"{Path(file).name}: only EasyBuild {sorted(a - b)}, only kiln {sorted(b - a)}"
            for file, (a, b) in zip(files, results)
            if a != b or not a
        ],
    )


def imports(tools: Tools) -> int:
    def is_same(file: str) -> bool:
        copy = tools.scratch / Path(file).with_suffix(".yaml").name
        copy.write_text(tools.kiln("import", file).get("yaml", ""))
        before, after = tools.kiln("show", file), tools.kiln("show", str(copy))
        copy.unlink()
        return "error" not in before and bool(before | {"file": ""} == after | {"file": ""})

    files = tools.files()
    return conclude(
        "imports", len(files), [file for file, same in zip(files, each(is_same, files)) if not same]
    )


def share(tools: Tools) -> int:
    """What preflight would let kiln build by itself, given its toolchain and dependencies."""
    files = tools.files()
    reasons = each(lambda file: tools.kiln("show", file)["unsupported"], files)
    kinds = Counter(re.sub(r"easyblock EB_\S+", "easyblock EB_*", all_[0]) for all_ in reasons if all_)
    for reason, count in kinds.most_common(30):
        print(f"  {count:5} {reason}")
    own = reasons.count([])
    print(f"share: kiln builds {own} of {len(files)} by itself ({own / len(files):.1%})")
    return 0


TOOLCHAINS = [
    "GCCcore/13.3.0",
    "gompi/2024a",
    "gfbf/2024a",
    "foss/2024a",
    "gomkl/2023a",
    "gmpich/2024.06",
    "intel-compilers/2022.1.0",
    "intel/2024a",
    "iomkl/2024a",
    "NVHPC/24.9-CUDA-12.6.0",
    "NVHPC/25.3-CUDA-12.8.0",
    "lfoss/2025b",
]
OPTIONS: list[dict[str, Any]] = [
    {},
    {"pic": True, "usempi": True, "openmp": True, "cstd": "c++17"},
    {"opt": True, "optarch": False, "precise": True, "unroll": True, "extra_cflags": "-fcommon"},
]


def toolchains(tools: Tools) -> int:
    """The variables that name no folder, against `eb --dump-env-script`. The toolchains are empty modules."""

    def difference(case: tuple[int, tuple[str, dict[str, Any]]]) -> str:
        number, (module, options) = case
        name, version = module.split("/")
        if not re.search("mpi/|mpich|foss|omkl|intel/|NVHPC/25", module):
            options = {key: value for key, value in options.items() if key != "usempi"}
        stand_in = tools.scratch / f"modules/all/{module}.lua"
        stand_in.parent.mkdir(parents=True, exist_ok=True)
        stand_in.write_text(f'setenv("EBVERSIONINTELMINCOMPILERS", "{version}")\n')
        recipe = tools.scratch / f"case{number}.eb"
        recipe.write_text(
            f"easyblock = 'Bundle'\nname = 'case{number}'\nversion = '1'\nhomepage = description = ''\n"
            f"toolchain = {dict(name=name, version=version)}\ntoolchainopts = {options}\n"
            f"postinstallcmds = ['env > {recipe}.env']\n"
        )
        (tools.cache / f"case{number}").unlink(missing_ok=True)
        tools.eb(f"case{number}", "--dump-env-script", str(recipe))
        script = (tools.scratch / f"case{number}.env").read_text()
        theirs = dict(
            shlex.split(line)[1].split("=", 1) for line in script.splitlines() if line.startswith("export")
        )
        tools.kiln("build", str(recipe))
        ours = dict(line.partition("=")[::2] for line in Path(f"{recipe}.env").read_text().splitlines())
        return "; ".join(
            f"{module} {options}: {key}: EasyBuild {value!r}, kiln {ours.get(key)!r}"
            for key, value in theirs.items()
            if value and sorted(value.split()) != sorted(ours.get(key, "").split())
        )

    cases = list(enumerate((module, options) for module in TOOLCHAINS for options in OPTIONS))
    return conclude(
        f"toolchains on {platform.machine()}", len(cases), [text for text in map(difference, cases) if text]
    )
