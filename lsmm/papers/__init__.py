"""All that is particular to the two papers and the stored run."""
