"""The evaluator against Python itself, and its refusals."""
import pytest
import yaml

EXPRESSIONS = r"""
'a' 'b' + "c" * 2 + '''d'e'''
'tab\there \x41\101\u00e9 \q' + r'\n\''
'%s-%03d|%-4s|%5s|%r|%%' % ('a', 7, 'b', 'c', 'd')
'%(a)s %%(name)s' % {'a': [1, 'x', (2,), None, True, {'k': 1.50}]}
f'{local_v}-{local_v.split(".")[0]}-{{x}}-{7:02d}-{local_v!r}' 'tail'
'{}-{}-{n}-{{}}'.format('a', 2, n='b') + '{1}{0:>3}'.format('x', 'y')
[local_v[:3], local_v[-1], local_v[::-1], local_v[1:-1:2], 'héllo'[1:3], [1, 2, 3][5:], (1, 2, 3)[-2:]]
['%s/%s' % (x, y) for x in 'ab' for y in (1, 2) if y != 2 or x == 'a']
{k.upper(): v for k, v in {'a': 'x', 'b': 'y', 'a': 'z'}.items()}
' '.join(x for x in ['a', 'b'] if x not in ('b',)) + str(len({1, 1, 2}))
[7 // 2, -7 // 2, -7 % 3, 2 * 3 - 1, int('12') + 1, not [], 'a' < 'b', (1, 2) >= (1, 3), None is None]
['x' if 'c' in 'abc' else 'y', '' or 'z', 'a' and 'b', {'a': 1}.get('b', 'c'), chr(65), list(range(1, 7, 2))]
[' a  b '.split(), 'a,b,c'.split(',', 1), 'a.b.c'.rsplit('.', 1), 'aaa'.replace('a', 'b', 2)]
['xax'.strip('x'), ' a '.lstrip(), ' a '.rstrip()]
['ab'.startswith(('x', 'a')), 'ab'.endswith('a'), 'Ab'.lower(), list({'a': 1}.keys()), tuple('ab')]
""".strip().splitlines()
STATEMENTS = [
    "local_a = local_b = [1]\nlocal_a += (2,)\nlocal_b.append(3)\nlocal_b.extend('x')\nresult = local_a",
    "local_a = local_b = 'x'\nlocal_a += 'y'; result = [local_a, local_b]",
    "result = {}\nfor local_k, (x, y) in [('a', (1, 2)), ('b', (3, 4))]:\n    if x == 1:\n\n"
    "        # a note\n"
    "        result[local_k] = y\n    elif x == 2: pass\n    else:\n        result.update({local_k: [x]})\n",
    "x = 'outer'\nlocal_all = [x for x in 'ab']\nresult = [x] + \\\n  local_all",
]


def as_text(value):
    if isinstance(value, dict):
        return {key: as_text(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [as_text(item) for item in value]
    return str(value).lower() if isinstance(value, int) else value


@pytest.mark.filterwarnings("ignore:invalid escape")
@pytest.mark.parametrize("code", [f"result = {line}" for line in EXPRESSIONS] + STATEMENTS)
def test_it_computes_what_python_does(site, code):
    code = "local_v = '1.10.3'\n" + code
    expected = {}
    exec(code, expected)
    imported = site.run("import", site.easyconfig("demo", easyblock="EB_demo", text=code)).stdout
    assert yaml.load(imported, yaml.BaseLoader)["result"] == as_text(expected["result"])


@pytest.mark.parametrize(
    "code, line, message",
    [
        ("import os", 1, "'import' is not in the part of Python"),
        ("x = 1\nx = __import__('os').system('touch ran')", 2, "kiln has no __import__()"),
        ("x = open('ran', 'w')", 1, "kiln has no open()"),
        ("x = ''.__class__", 1, "attribute"),
        ("x = '{0.__class__}'.format('')", 1, "has no value for"),
        ("while True: pass", 1, "'while'"),
        ("x = lambda: 1", 1, "'lambda'"),
        ("x = [\n ('a', '1')\n ('b', '2'),\n]", 3, "is a comma missing"),
        ("x = [\n 1,\n", 1, "never closed"),
        ("x = 'a\n", 1, "never closed"),
        ("x = \u201ca\u201d", 1, "curly quote"),
        ("  x = 1", 1, "indented"),
        ("x = 1.2.3", 1, "put it in quotes"),
        ("x = 'a' + 1", 1, "cannot join a string and a whole number"),
        ("local_tag = 1\nx = local_tga", 2, "did you mean 'local_tag'"),
        ("x = '%(version)s-%s' % 'a'", 1, "write %%(version)"),
        ("dependecies = [('a', '1')]", 1, "did you mean 'dependencies'"),
        ("x = 'a' * 2000000000", 1, "limit"),
        ("x = 'ab'\nfor i in range(99): x += x", 2, "limit of 64"),
        ("x = [0 for a in range(999) for b in range(999) for c in range(999) if not 1]", 1, "limit"),
        ("x = [1]\nfor i in range(60): x = [x, x]\nusage = x", None, "limit"),
        ("usage = []\nusage.append(usage)", 1, "nested deeper"),
        ("x = " + "(" * 100 + ")" * 100, 1, "nested deeper"),
        ("x = " + "1 + " * 9999 + "1", 1, "longer than the limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_anything_else_is_an_error_with_its_line(site, code, line, message):
    file = site.easyconfig("demo")
    header = file.read_text()
    file.write_text(header + code + "\n")
    (problem,) = site.json("lint", file, code=2)["problems"]
    assert message in problem["message"]
    assert line is None or problem["line"] == header.count("\n") + line
    assert not (site.root / "ran").exists()


def test_a_file_as_editors_save_it_reads_the_same(site):
    file = site.easyconfig("demo", text='usage = """caf\u00e9\nau lait"""\nif True:\n\tciting = "x"')
    clean, text = site.json("show", file), file.read_text()
    for saved in ("\ufeff" + text, text.replace("\n", "\r\n"), text.replace("\n", "\r"), text + "\n\n  "):
        file.write_bytes(saved.encode())
        assert site.json("show", file) == clean
    file.write_bytes(text.encode("utf-16"))
    assert "UTF-16" in site.run("show", file, code=2).stderr


def test_import_keeps_names_and_means_the_same(site):
    file = site.easyconfig(
        "Demo",
        "1.10",
        easyblock=None,
        text="""
source_urls = [GNU_SOURCE]
sources = [SOURCELOWER_TAR_GZ, 'SOURCE_ZIP', '%(name)s-%(arch)s.bin']
osdependencies = [OS_PKG_IBVERBS_DEV]
dependencies = [('Python', '3.12.3', '', SYSTEM)]
versionsuffix = '-Python-%(pyver)s'
its_own_option = {'a': None, 'b': ARCH}
""",
    )
    text = site.run("import", file).stdout
    for kept in (
        "GNU_SOURCE",
        "SOURCELOWER_TAR_GZ",
        "OS_PKG_IBVERBS_DEV",
        "toolchain: SYSTEM",
        "%(pyver)s",
        "what ARCH",
    ):
        assert kept in text
    (site.root / "copy.yaml").write_text(text)
    shown = site.json("show", file)
    assert shown | {"file": ""} == site.json("show", "copy.yaml") | {"file": ""}
    assert shown["module"] == "Demo/1.10-Python-3.12.3"
    assert shown["sources"][:2] == ["demo-1.10.tar.gz", "SOURCE_ZIP"]
    assert shown["unsupported"] == ["the easyblock EB_Demo"]


def test_the_spellings_of_easybuild_5_and_old_local_names_are_understood(site):
    shown = site.json(
        "show",
        site.easyconfig(
            "demo",
            "1.2-3",
            easyblock="ConfigureMake",
            text="""
commit = 'abc'
sources = [SOURCE_LOWER_TAR_GZ]
configure_opts = '--id=%s-%%(ver_min)s' % commit
sanity_check_cmds = [('demo', '-v'), True]
""",
        ),
    )
    assert (shown["configopts"], shown["sanity_check_commands"]) == ("--id=abc-2-3", ["demo -v", "demo -h"])
    assert (shown["sources"], shown["unsupported"]) == (["demo-1.2-3.tar.gz"], [])
