"""A whole AutoLSMM fit on arts against kernel ridge with its search."""

from benchmarks.auto_common import raw_splits
from benchmarks.common import best_times, show
from lsmm import AutoLSMM
from lsmm.peers.kernel_ridge import KernelRidge


def main() -> None:
    X, Y, _, _ = raw_splits("arts")[0]
    AutoLSMM(verbose=False).fit(X[:100], Y[:100])  # loads the compiled code
    ours, peer = best_times(lambda: AutoLSMM(verbose=False).fit(X, Y), lambda: KernelRidge().fit(X, Y), repeats=2)
    show(f"AutoLSMM on {len(Y):,} rows of arts", ours / peer, "x kernel ridge", f"{ours:.1f} s against {peer:.1f} s")
