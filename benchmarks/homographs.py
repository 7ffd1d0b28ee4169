"""How often the front end gives a homograph the right phones, on sentences that no training saw.

python benchmarks/homographs.py WIKIPEDIA [--errors]
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from fastspeech_spe import UserError
from fastspeech_spe.text import FrontEnd

sys.path.insert(0, str(Path(__file__).parents[1] / "data" / "homographs"))
from labelled import Labelled, from_list, from_wikipedia


def is_right(front_end: FrontEnd, example: Labelled) -> bool:
    try:
        words = [word for piece in front_end.pieces(example.text) for word in piece]
    except UserError:
        return False
    there = (word for word in words if word.source[0] <= example.start < word.source[1])
    return any(word.tokens == example.reading.phones for word in there)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wikipedia", type=Path, help="the folder that holds its train folder")
    parser.add_argument("--errors", action="store_true", help="list them")
    args, front_end = parser.parse_args(), FrontEnd()
    counts = Counter(example.reading.name for example in from_wikipedia(args.wikipedia, False))
    commonest = {name.partition("/")[0]: name for name, _ in counts.most_common()[::-1]}
    tests = {"Wikipedia": from_wikipedia(args.wikipedia, True), "everyday": from_list("test.txt")}
    for name, examples in tests.items():
        wrong = [example for example in examples if not is_right(front_end, example)]
        right, count = len(examples) - len(wrong), len(examples)
        usual = sum(example.reading.name in commonest.values() for example in examples)
        print(
            f"{name}: {right} of {count} right ({right / count:.1%}); "
            f"Wikipedia's commonest reading gets {usual / count:.1%}"
        )
        for example in wrong if args.errors else ():
            print(f"  {example.reading.name}: {example.text}")


if __name__ == "__main__":
    main()
