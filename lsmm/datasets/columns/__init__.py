"""From a table's cells to features and labels."""
