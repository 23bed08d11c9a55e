"""How the lines of one version nest: in a page's elements, or in a JSON file's objects and arrays."""

import re
from collections import defaultdict
from dataclasses import dataclass

from harvester.engine.compare.lines import Line

JSON_KEY = re.compile(r'"((?:[^"\\]|\\.)*)": ')


@dataclass(eq=False)
class Container:
    """The lines from `start` to before `end`. Its name is a tag, or a path in JSON."""

    name: str
    start: int
    end: int
    parent: "Container | None"
    element_id: str = ""


class Structure:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        # For each line: where it stands, and the innermost container around it.
        self.places: list[str] = []
        self.containers: list[Container | None] = []
        if lines and lines[0].is_json:
            self._read_json()
        else:
            self._read_elements()

    def around(self, index: int) -> list[Container]:
        """Return the containers of a line, innermost first."""
        found = []
        container = self.containers[index]
        while container:
            found.append(container)
            container = container.parent
        return found

    def first_row(self, index: int) -> Line:
        """Return the first row of the table or file that a row is in."""
        table = next((each for each in self.around(index) if each.name == "table"), None)
        start = table.start if table else 0
        kind = self.lines[index].kind
        return next(self.lines[n] for n in range(start, index + 1) if self.lines[n].kind == kind)

    def _read_elements(self) -> None:
        known: dict[int, Container] = {}
        for index, line in enumerate(self.lines):
            nodes = []
            node = line.block.element if line.block else None
            while node is not None and node.tag not in ("body", "html"):
                nodes.append(node)
                node = node.parent
            container = None
            for node in reversed(nodes):
                if node.mem_id not in known:
                    known[node.mem_id] = Container(
                        node.tag or "", start=index, end=index, parent=container, element_id=node.id or ""
                    )
                container = known[node.mem_id]
                container.end = index + 1
            self.places.append(line.place)
            self.containers.append(container)

    def _read_json(self) -> None:
        """Find each line's path and container. This relies on the file's text having one value to a line."""
        container: Container | None = None
        counts: defaultdict[Container, int] = defaultdict(int)
        for index, line in enumerate(self.lines):
            text = line.plain.removesuffix(",")
            if container and text in ("}", "]"):
                self.places.append(f"{container.name} end")
                self.containers.append(container)
                container.end = index + 1
                container = container.parent
                continue
            path = container.name if container else "$"
            if key := JSON_KEY.match(text):
                path += f".{key[1]}"
            elif container and path.endswith("[]"):
                # An array in an array is a row, whose values mean something by their order.
                path += f"[{counts[container]}]"
                counts[container] += 1
            elif container:
                path += "[]"
            self.places.append(path)
            if text.endswith(("{", "[")):
                container = Container(path, start=index, end=len(self.lines), parent=container)
            self.containers.append(container)
