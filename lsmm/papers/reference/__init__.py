"""The project's own run of the paper's study: its page in the manual, and other runs held against it."""
