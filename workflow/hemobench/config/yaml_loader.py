"""Load a YAML file, with limits on its nesting depth and on the expansion of its aliases."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import yaml

from hemobench.errors import InputError

MAX_DEPTH = 50
MAX_ALIASED_SIZE = 1_000_000
"""The total size of the nodes that aliases repeat."""
CHARACTERS_PER_SIZE_UNIT = 100


class ExpandedSize(NamedTuple):
    """The dimensions of a node, with every alias replaced by its target."""

    depth: int
    size: int
    """The node count, plus one for each CHARACTERS_PER_SIZE_UNIT characters of a scalar."""


class BoundedLoader(yaml.SafeLoader):
    """Check the limits while composing, before any value is constructed or merged."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.read_bytes())
        self.name = str(path)
        self.current_depth = 0
        self.aliased_size = 0
        self.expanded_sizes: dict[yaml.Node, ExpandedSize] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        event = self.peek_event()
        self.current_depth += 1
        self._check_depth(self.current_depth, event)
        node: Any = super().compose_node(parent, index)
        self.current_depth -= 1
        if isinstance(event, yaml.AliasEvent):
            self._check_alias(node, event)
        else:
            self.expanded_sizes[node] = self._measure_node(node)
        return node

    def _measure_node(self, node: yaml.Node) -> ExpandedSize:
        if isinstance(node, yaml.ScalarNode):
            return ExpandedSize(1, 1 + len(node.value) // CHARACTERS_PER_SIZE_UNIT)
        children = node.value
        if isinstance(node, yaml.MappingNode):
            children = [child for pair in node.value for child in pair]
        sizes = [self.expanded_sizes[child] for child in children]
        return ExpandedSize(
            depth=1 + max((child.depth for child in sizes), default=0),
            size=1 + sum(child.size for child in sizes),
        )

    def _check_alias(self, target: yaml.Node, alias: yaml.AliasEvent) -> None:
        if target not in self.expanded_sizes:  # The target is still being composed.
            self._raise_error(
                alias,
                f"the alias '*{alias.anchor}' is inside the value that it refers to. Replace it "
                "with the value that you need.",
            )
        expanded = self.expanded_sizes[target]
        self._check_depth(self.current_depth + expanded.depth, alias)
        self.aliased_size += expanded.size
        if self.aliased_size > MAX_ALIASED_SIZE:
            self._raise_error(
                alias,
                f"the aliases up to '*{alias.anchor}' expand to more than {MAX_ALIASED_SIZE:,} "
                "values. Remove aliases that repeat other aliases.",
            )

    def _check_depth(self, depth: int, event: Any) -> None:
        if depth > MAX_DEPTH:
            self._raise_error(
                event,
                f"values are nested more than {MAX_DEPTH} levels deep. Check the brackets, the "
                "indentation and any aliases.",
            )

    def _raise_error(self, event: Any, message: str) -> NoReturn:
        raise InputError(f"{self.name}, line {event.start_mark.line + 1}: {message}")


def load_yaml(path: Path) -> Any:
    """Return the file's content. Raise InputError if it is invalid or exceeds a limit."""
    try:
        loader = BoundedLoader(path)
        root = loader.get_single_node()
        if root is None:
            return None
        _check_duplicate_keys(root, path)
        return loader.construct_document(root)
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:  # A date such as 2024-13-01 is a ValueError.
        raise InputError(f"{path} is not valid YAML: {error}") from None


def _check_duplicate_keys(root: yaml.Node, path: Path) -> None:
    """Reject a duplicate key under 'format: 2'. Format 1 keeps the last value, as PyYAML does."""
    if not isinstance(root, yaml.MappingNode):
        return
    if any((key.value, value.value) == ("format", "2") for key, value in root.value):
        for first, duplicate in _find_duplicate_keys(root):
            lines = " and ".join(str(key.start_mark.line + 1) for key in (first, duplicate))
            raise InputError(f"{path} has '{duplicate.value}' twice, on lines {lines}. Keep one.")


def _find_duplicate_keys(mapping: yaml.MappingNode) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    seen: dict[str, yaml.Node] = {}
    for key, value in mapping.value:
        if seen.setdefault(str(key.value), key) is not key and key.value != "<<":
            yield seen[str(key.value)], key
        if isinstance(value, yaml.MappingNode):
            yield from _find_duplicate_keys(value)
