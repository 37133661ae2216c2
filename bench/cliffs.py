"""Times families of equal programs under -O, to find the spellings and sizes at which it falls off a cliff.

Each member's time for an operation is given over that of the family's fastest. The members take turns.
"""
import argparse

from common import chosen, print_header, print_row, taking_turns
from libraries import agrees, keep_freed_memory
from programs.families import FAMILIES, Family


def measure(name: str, family: Family, rounds: int, others: bool) -> None:
    members = family.members()
    rivals = {}
    for member, (program, _) in members.items():
        plain = program.compiled(optimize=False)
        rivals[member] = program.compiled()
        if not agrees(rivals[member](), plain(), 0):
            raise SystemExit(f"{name}, {member}: -O disagrees with the plain C")
        if others:
            rivals |= {f"{member}, plain": plain, f"{member}, relaxed": program.compiled(relaxed_math=True)}
    ms = taking_turns(rivals, rounds, 0.02)
    each = {member: ms[member] / work for member, (_, work) in members.items()}
    fastest = min(each, key=each.__getitem__)
    ratios = {member: time / each[fastest] for member, time in each.items()}
    row = [name, ms[fastest], max(ratios.values()),
           ", ".join(f"{member} {ratio:.2f}" for member, ratio in ratios.items() if ratio > 1.3)]
    if others:
        row += [max(ms[member] / ms[f"{member}, plain"] for member in members),
                max(ms[f"{member}, relaxed"] / ms[member] for member in members)]
    print_row(row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="all by default: " + " ".join(FAMILIES))
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="3 by default")
    parser.add_argument("--only-exact", action="store_true", help="time neither plain C nor --relaxed-math")
    options = parser.parse_intermixed_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    names = chosen(options.names, list(FAMILIES))
    keep_freed_memory()
    print_header(["family", "fastest ms", "slowest / fastest", "over 1.3"]
                 + ([] if options.only_exact else ["worst `-O` / plain", "worst relaxed / exact"]))
    for name in names:
        measure(name, FAMILIES[name], options.rounds, not options.only_exact)


if __name__ == "__main__":
    main()
