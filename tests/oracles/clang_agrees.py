"""Checks the classes of fault sites against Clang's syntax tree, and prints a Markdown table."""

import csv
import io
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

Node = dict[str, Any]

COMPILERS = {"x86-64": "x86_64-linux-gnu-gcc", "AArch64": "aarch64-linux-gnu-gcc",
             "Thumb": "arm-linux-gnueabihf-gcc", "RISC-V": "riscv64-linux-gnu-gcc"}
# Debian ships these as source, and no study uses them.
SOURCES = {"stb_vorbis.h": "",
           "stb_include.h": "STB_INCLUDE_IMPLEMENTATION",
           "stb_divide.h": "STB_DIVIDE_IMPLEMENTATION",
           "stb_herringbone_wang_tile.h": "STB_HERRINGBONE_WANG_TILE_IMPLEMENTATION",
           "stb_hexwave.h": "STB_HEXWAVE_IMPLEMENTATION"}
WRAPPERS = ("ImplicitCastExpr", "ParenExpr", "CStyleCastExpr", "ConstantExpr")
BODIES = ("CompoundStmt", "CaseStmt", "DefaultStmt", "LabelStmt", "ForStmt", "WhileStmt", "DoStmt")


def inner(node: Node) -> list[Node]:
    return [child for child in node.get("inner", []) if child]


def is_constant(node: Node) -> bool:
    if node["kind"] == "DeclRefExpr":
        return bool(node["referencedDecl"]["kind"] == "EnumConstantDecl")
    return node["kind"] == "UnaryExprOrTypeTraitExpr" or (
        node["kind"] != "CallExpr" and all(map(is_constant, inner(node))))


def has_any(node: Node, *kinds: str) -> bool:
    return node["kind"] in kinds or any(has_any(child, *kinds) for child in inner(node))


def classes_of(node: Node, parent: Node) -> set[str]:
    """The faults that the programmer could have made in this node itself."""
    kind, code, children = node["kind"], node.get("opcode"), inner(node)
    if code == "=" or (kind == "VarDecl" and "init" in node):
        return {"OMLPA", *(["OMVIV", "OMVAV", "OWVAV"] if is_constant(children[-1])
                           else ["OMVAE"])}
    if kind == "CompoundAssignOperator" or code in ("++", "--"):
        return {"OMVAE", "OMLPA"}
    if kind == "CallExpr":
        stands_alone = parent["kind"] in BODIES or (
            parent["kind"] == "IfStmt" and not has_node(inner(parent)[0], node))
        return ({"OMFC", "OMLPA"} if stands_alone else set()) | {
            name for name, kinds in (("OWPFV", ["DeclRefExpr"]), ("OWAEP", ["BinaryOperator"]))
            if any(has_any(argument, *kinds) for argument in children[1:])}
    return set()


def has_node(tree: Node, node: Node) -> bool:
    return tree is node or any(has_node(child, node) for child in inner(tree))


class Tree:
    """For each line of a file, the classes of fault that are possible there."""

    def __init__(self, source: Path) -> None:
        self.text = source.read_text()
        self.line_at = [1]
        for letter in self.text:
            self.line_at.append(self.line_at[-1] + (letter == "\n"))
        self.classes: dict[int, set[str]] = defaultdict(set)
        dump = subprocess.check_output(["clang", "-w", "-fsyntax-only", "-Xclang",
                                        "-ast-dump=json", source])
        for node in inner(json.loads(dump)):
            if node["kind"] == "FunctionDecl" and "includedFrom" not in json.dumps(node["loc"]):
                self.visit(node, node)

    def span(self, node: Node) -> tuple[int, int]:
        begin, end = (node["range"][side].get("expansionLoc", node["range"][side])
                      for side in ("begin", "end"))
        return begin.get("offset", 0), end.get("offset", 0) + end.get("tokLen", 0)

    def add(self, node: Node, classes: set[str], begin: Node | None = None) -> None:
        for line in range(self.line_at[self.span(begin or node)[0]],
                          self.line_at[self.span(node)[1]] + 1):
            self.classes[line] |= classes

    def visit(self, node: Node, parent: Node) -> None:
        children = inner(node)
        if classes := classes_of(node, parent):
            self.add(node, classes)
        if node["kind"] == "IfStmt":
            self.add(children[0], {"OMIEB"} if node.get("hasElse") else {"OMIA", "OMIFS"}, node)
        if node.get("opcode") in ("&&", "||"):
            name = "OMLAC" if node["opcode"] == "&&" else "OMLOC"
            self.add(node, {name, *(f"{name} {squeezed(self.text[slice(*self.span(child))])}"
                                    for child in children)})
        for child in children:
            self.visit(child, parent if node["kind"] in WRAPPERS else node)

    def agrees(self, site: dict[str, str]) -> bool:
        clause = re.match("`(.*)`", site["change"])
        wanted = f"{site['operator']} {squeezed(clause[1])}" if clause else site["operator"]
        return wanted in self.classes[int(site["location"].split(":")[1])]


def squeezed(text: str) -> str:
    return re.sub(r"\s", "", text)


def judge(bootfarm: str, source: Path, tree: Tree, compiler: str, level: str) -> Counter[str]:
    program = source.with_suffix(".so")
    subprocess.run([compiler, "-w", "-g", level, "-shared", "-fPIC", source, "-o", program],
                   check=True)
    counts: Counter[str] = Counter()
    for way in "with", "without":
        if way == "without":
            source.rename(source.with_suffix(".hidden"))
        listing = subprocess.check_output([bootfarm, "mechanism", "sites", program], text=True)
        for site in csv.DictReader(io.StringIO(listing)):
            if Path(site["location"].split(":")[0]).name == source.name and site["sure"] == "true":
                counts[way] += 1
                counts[way + " right"] += tree.agrees(site)
    source.with_suffix(".hidden").rename(source)
    return counts


def main() -> None:
    sys.setrecursionlimit(10_000)
    totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        for name, macro in SOURCES.items():
            source = Path(folder, name).with_suffix(".c")
            source.write_text(f"#define {macro or 'UNUSED'}\n#include <stdlib.h>\n"
                              + Path("/usr/include/stb", name).read_text("ascii", "ignore"))
            tree = Tree(source)
            for arch, compiler in COMPILERS.items():
                for level in "-O0", "-O2":
                    totals[arch, level] += judge(sys.argv[1], source, tree, compiler, level)
    print("| Code | With the source: sure sites | Right | Without it: sure sites | Right |")
    print("|---|--:|--:|--:|--:|")
    for (arch, level), counts in totals.items():
        print(f"| {arch} `{level}` |", *(
            f"{counts[way]:,} | {counts[way + ' right'] / max(counts[way], 1):.1%} |"
            for way in ("with", "without")))


if __name__ == "__main__":
    main()
