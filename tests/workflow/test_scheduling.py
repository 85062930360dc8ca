"""workflow/rules/scheduling.smk reaches into Snakemake's scheduler. If this fails, mend or delete that file."""

import subprocess
import sys

import pytest

from lsmm._support.files import ROOT

WORKFLOW = f"""
include: {str(ROOT / "workflow/rules/scheduling.smk")!r}
rule one:
    shell: "true"
onsuccess:
    limiter = workflow.scheduler.job_rate_limiter
    print(limiter and limiter.max_jobs)
"""


@pytest.mark.parametrize(("flags", "limit"), [([], "None"), (["--max-jobs-per-timespan", "5/1s"], "5")])
def test_only_the_default_rate_limit_is_lifted(tmp_path, flags, limit):
    (tmp_path / "Snakefile").write_text(WORKFLOW)
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *flags]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.strip() == limit
