"""Contracts on the layout of the code, which the layer check runs beside its own."""

import ast
from collections import Counter, defaultdict
from pathlib import Path

from importlinter import Contract, ContractCheck, fields, output

PACKAGE, TESTS = Path("hitherto"), Path("tests")


class LayoutContract(Contract):
    """It is kept when `faults` finds none."""

    def check(self, graph, verbose):
        faults = sorted(self.faults())
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault)


class FolderSize(LayoutContract):
    most = fields.StringField()

    def faults(self):
        files = [*PACKAGE.rglob("*.py"), *TESTS.rglob("*.py")]
        sizes = Counter(file.parent for file in files if not file.name.startswith("__"))
        return (
            f"{folder} has {size} files" for folder, size in sizes.items() if size > int(self.most)
        )


class DistinctClassNames(LayoutContract):
    def faults(self):
        homes = defaultdict(list)
        for file in PACKAGE.rglob("*.py"):
            for node in ast.parse(file.read_text(encoding="utf-8")).body:
                if isinstance(node, ast.ClassDef):
                    homes[node.name.lstrip("_")].append(str(file))
        return (f"{name} is in {' and '.join(files)}" for name, files in homes.items() if files[1:])


class MirroredTests(LayoutContract):
    apart = fields.ListField(subfield=fields.StringField())

    def faults(self):
        folders = {file.parent.relative_to(TESTS) for file in TESTS.rglob("test_*.py")}
        return (
            f"{TESTS / folder} mirrors no folder of {PACKAGE}"
            for folder in folders
            if str(folder) not in self.apart and not (PACKAGE / folder).is_dir()
        )
