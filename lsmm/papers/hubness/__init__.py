"""The experiments of Suzuki's slides, and centring on multi-label data. Internal: the workflow runs them."""
