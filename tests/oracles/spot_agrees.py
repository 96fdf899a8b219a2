"""Builds LTL3 monitors from Spot's Büchi automata, and compares their verdicts and sizes."""

import json
import random
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import buddy
import spot

NAMES = ["p0", "p1", "p2"]
LETTERS = [[name for bit, name in enumerate(NAMES) if letter >> bit & 1] for letter in range(8)]
Subset = frozenset[int]


def subsets(formula: Any) -> tuple[Subset, Callable[[Subset, int], Subset]]:
    """The determinised automaton of the states whose language is not empty."""
    automaton = spot.translate(formula, "low")
    components = spot.scc_info(automaton)
    components.determine_unknown_acceptance()
    live = {state for state in range(automaton.num_states())
            if components.is_useful_state(state)}
    variables = [automaton.register_ap(name) for name in NAMES]
    cubes = [buddy.bddtrue] * len(LETTERS)
    for letter in range(len(LETTERS)):
        for bit, variable in enumerate(variables):
            literal = buddy.bdd_ithvar if letter >> bit & 1 else buddy.bdd_nithvar
            cubes[letter] &= literal(variable)
    moves = {state: [{edge.dst for edge in automaton.out(state)
                      if edge.dst in live and edge.cond & cube != buddy.bddfalse}
                     for cube in cubes] for state in live}
    return (frozenset({automaton.get_init_state_number()} & live),
            lambda states, letter: frozenset(to for at in states for to in moves[at][letter]))


def monitor(formula: Any) -> tuple[list[str], list[list[int]]]:
    (holds, go_on), (fails, go_against) = subsets(formula), subsets(spot.formula.Not(formula))
    states = [(holds, fails)]
    places = {states[0]: 0}
    moves = []
    for holds, fails in states:
        row = []
        for letter in range(len(LETTERS)):
            after = (go_on(holds, letter), go_against(fails, letter))
            if places.setdefault(after, len(states)) == len(states):
                states.append(after)
            row.append(places[after])
        moves.append(row)
    return ["?" if yes and no else "true" if yes else "false" for yes, no in states], moves


def minimal_size(verdicts: list[str], moves: list[list[int]]) -> int:
    classes = [sorted(set(verdicts)).index(verdict) for verdict in verdicts]
    while True:
        seen: dict[tuple[int, ...], int] = {}
        refined = [seen.setdefault((own, *(classes[to] for to in row)), len(seen))
                   for own, row in zip(classes, moves, strict=True)]
        if len(seen) == len(set(classes)):
            return len(seen)
        classes = refined


def ask(program: str, formula: str, *words: str, trace: str = "") -> list[Any]:
    result = subprocess.run([program, "monitor", "--json", "--ltl", formula, *words], input=trace,
                            capture_output=True, text=True, check=False)
    return [json.loads(line) for line in result.stdout.splitlines()]


def main(program: str, count: int) -> int:
    dice = random.Random(1)
    disagreements = largest = 0
    for formula in spot.randltl(NAMES, count, seed=1, tree_size=(5, 25), simplify=0):
        verdicts, moves = monitor(formula)
        word = dice.choices(range(len(LETTERS)), k=12)
        state, expected = 0, []
        for letter in word:
            state = moves[state][letter]
            expected.append(verdicts[state])
        text = formula.to_str("spot", True)
        steps = ask(program, text, "-",
                    trace="".join(json.dumps(LETTERS[letter]) + "\n" for letter in word))
        size = minimal_size(verdicts, moves)
        largest = max(largest, size)
        if ([step["verdict"] for step in steps] != expected
                or [one["states"] for one in ask(program, text)] != [size]):
            disagreements += 1
            print("disagreement:", text, word, flush=True)
    print(f"{disagreements} of {count} formulas disagree; the largest has {largest} states")
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 10_000))
