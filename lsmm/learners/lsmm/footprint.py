"""How much memory an LSMM fit takes."""

from typing import NamedTuple

from lsmm._support.memory import require_memory
from lsmm.compiled.lanes import padded
from lsmm.learners.lbfgs import WORKSPACE


class FitSize(NamedTuple):
    rows: int
    features: int
    labels: int
    parts: int
    rank: int
    partners: int  # targets and imposters of one row
    itemsize: int
    threads: int

    def bytes_by_remedy(self) -> dict[str, int]:
        """The peak, beyond the caller's X, split by the setting that would shrink each share."""
        n, d, axes, width = self.rows, self.features, min(self.rows, self.features), padded(self.rank)
        entries = (1 + self.labels * self.parts) * width
        fewer_features = "Reduce the features first, as with PCA or TruncatedSVD."
        maps_remedy = "Lower n_components to 32." if self.rank > 32 else "Fit fewer labels at a time, or use PCA."
        return {
            maps_remedy: entries * d * self.itemsize * WORKSPACE + self.threads * 2 * n * width * self.itemsize,
            "Lower n_targets and n_imposters, or fit fewer labels or rows.": self.labels
            * n
            * (4 * min(self.partners, 2 * n) + 20),
            fewer_features: 8 * d * (3 * n + 3 * axes + 3 * 2048) + self.threads * 320 * n,
        }

    def require(self) -> None:
        shares = self.bytes_by_remedy()
        require_memory(
            sum(shares.values()),
            f"LSMM on {self.rows:,} rows, {self.features:,} features and {self.labels:,} labels at rank {self.rank}",
            max(shares, key=shares.__getitem__),
        )
