"""How the time of VoteLSMM's fit grows with the rows, at 100,000 features and 4,000 labels."""

from benchmarks.common import show, timed
from benchmarks.vote_common import load_compiled_code, tagged_documents, voting_model


def main() -> None:
    X, Y = tagged_documents(100_000)
    load_compiled_code()
    few, many = (timed(voting_model(1).fit, X[:n_rows], Y[:n_rows])[0] for n_rows in (10_000, 100_000))
    show("A fit on 100,000 rows against 10,000", many / few, "times", f"{many:.0f} s and {few:.1f} s")
