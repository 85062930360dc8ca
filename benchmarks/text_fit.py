"""CPU time and peak memory of `lsmm fit` on seeded synthetic text: 20,000 rows, 50,000 terms and 30 tags.

    python -m benchmarks.text_fit [--rows N] [options of `lsmm fit`]

The model then predicts 1,000 further rows, so that a fit that is quick but has learned nothing would show.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.auto_common import run_lsmm
from lsmm.evaluation.metrics import average_precision

TERMS, TAGS, TEST_ROWS = 50_000, 30, 1_000
TERMS_PER_TAG, TOPICAL_SHARE, MEDIAN_WORDS = 400, 0.1, 120


def _zipf(size: int) -> NDArray[np.float64]:
    weights = 1 / np.arange(3, size + 3)
    return weights / weights.sum()


def generate(rows: int, seed: int = 0) -> tuple[list[str], NDArray[np.int8]]:
    """Texts and their tags. Terms and tags follow Zipf's law, and a tenth of a text's words come from its tags."""
    generator = np.random.default_rng(seed)
    terms = np.array([f"w{number}" for number in range(TERMS)])
    topics = generator.integers(100, 10_000, (TAGS, TERMS_PER_TAG))
    lengths = np.maximum(10, generator.lognormal(np.log(MEDIAN_WORDS), 0.5, rows).astype(int))
    drawn = np.split(generator.choice(TERMS, lengths.sum(), p=_zipf(TERMS)), lengths.cumsum()[:-1])
    texts, Y = [], np.zeros((rows, TAGS), np.int8)
    for row, words in enumerate(drawn):
        tags = generator.choice(TAGS, min(TAGS, 1 + generator.poisson(1)), replace=False, p=_zipf(TAGS))
        count = generator.binomial(len(words), TOPICAL_SHARE)
        ranks = generator.choice(TERMS_PER_TAG, count, p=_zipf(TERMS_PER_TAG))
        words[:count] = topics[generator.choice(tags, count), ranks]
        # Each term is used at least once, however rare.
        texts.append(" ".join(terms[np.concatenate([words, np.arange(row, TERMS, max(1, rows - TEST_ROWS))])]))
        Y[row, tags] = 1
    return texts, Y


def write(path: Path, texts: list[str], Y: NDArray[np.int8]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "tags"])
        for number, (text, tags) in enumerate(zip(texts, Y, strict=True)):
            writer.writerow([f"d{number}", text, ";".join(f"tag{tag:02}" for tag in np.flatnonzero(tags))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=20_000)
    arguments, options = parser.parse_known_args()
    texts, Y = generate(arguments.rows + TEST_ROWS)
    with tempfile.TemporaryDirectory() as folder:
        train, test, model, table = (Path(folder, name) for name in ("train.csv", "test.csv", "text.lsmm", "out.csv"))
        write(train, texts[:-TEST_ROWS], Y[:-TEST_ROWS])
        write(test, texts[-TEST_ROWS:], Y[-TEST_ROWS:])
        print("fit:", run_lsmm("fit", train, "--id", "id", "--text", "text", "--tags", "tags", "-o", model, *options))
        print(f"model: {model.stat().st_size / 1e6:.0f} MB")
        print("predict:", run_lsmm("predict", model, test, "-o", table))
        scores = np.loadtxt(table, delimiter=",", skiprows=1, usecols=range(2, 2 + TAGS))

    guess = np.tile(Y[:-TEST_ROWS].mean(axis=0), (TEST_ROWS, 1))
    learned, guessed = (average_precision(Y[-TEST_ROWS:], each) for each in (scores, guess))
    print(f"average precision: {learned:.3f}, against {guessed:.3f} from the tags' frequencies alone")


if __name__ == "__main__":
    main()
