import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from tests.workflow import snakemake

from hemobench.config.yaml_loader import MAX_DEPTH, load_yaml
from hemobench.errors import InputError


def make_alias_bomb(template):
    lines = ["a0: &a0 {x: 1}"]
    for level in range(1, 30):
        aliases = ", ".join([f"*a{level - 1}"] * 9)
        lines.append(f"a{level}: &a{level} {template.replace('ALIASES', aliases)}")
    return "\n".join(lines)


ALIAS_CHAIN = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000))
LONG_SCALAR = f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 2000}]"
INVALID_DOCUMENTS = {
    "deep list": ("studies: " + "[" * 5000 + "]" * 5000, "line 1: values are nested"),
    "deep mapping": ("".join(f"{' ' * n}a:\n" for n in range(1000)), "values are nested"),
    "alias chain": (ALIAS_CHAIN, "values are nested"),
    "recursive mapping": ("format: 2\nstudies: &a {b: *a}", "line 2: the alias '*a' is inside"),
    "recursive list": ("studies: &a [*a]", "the alias '*a' is inside"),
    "recursive merge": ("studies: &a {<<: *a}", "the alias '*a' is inside"),
    "list bomb": (make_alias_bomb("[ALIASES]"), "expand to more than"),
    "merge bomb": (make_alias_bomb("{<<: [ALIASES]}"), "expand to more than"),
    "scalar bomb": (LONG_SCALAR, "expand to more than"),
    "invalid date": ("seed: 2024-13-01", "is not valid YAML"),
}


@pytest.mark.parametrize("command_name", ["check", "run"])
@pytest.mark.parametrize("case", INVALID_DOCUMENTS)
def test_commands_reject_invalid_yaml(command, tmp_path, command_name, case):
    text, expected_message = INVALID_DOCUMENTS[case]
    (tmp_path / "config.yaml").write_text(text)
    assert expected_message in command(command_name, ".", fails=True)


def test_snakefile_rejects_alias_bomb(tmp_path):
    text, expected_message = INVALID_DOCUMENTS["list bomb"]
    (tmp_path / "config.yaml").write_text(text)
    result = snakemake(tmp_path, "--configfile", "config.yaml", "-n", check=False, timeout=120)
    assert expected_message in result.said
    assert "Traceback" not in result.said


def test_load_yaml_accepts_exactly_max_depth(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    assert load_yaml(path) == yaml.safe_load(path.read_text())
    path.write_text(f"[{path.read_text()}]")
    with pytest.raises(InputError, match="nested"):
        load_yaml(path)


@given(
    st.recursive(
        st.none() | st.integers() | st.text(),
        lambda children: st.lists(children) | st.dictionaries(st.text(), children),
        max_leaves=10,
    )
)
def test_load_yaml_matches_safe_load_with_aliases(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "aliases.yaml"
    shared = {"key": value}
    path.write_text(yaml.safe_dump({"a": shared, "b": [shared]}) + "c: {<<: *id001, other: 1}\n")
    assert load_yaml(path) == yaml.safe_load(path.read_text())
