# Snakemake finds this through the `profiles` link beside the Snakefile.
rerun-incomplete: true
# The default scheduler starts a solver for every choice, which costs more than these jobs gain from it.
scheduler: greedy
