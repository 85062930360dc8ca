def in_report(folder, pattern, category, subcategory):
    """Marks a folder's files for `snakemake --report`. Each has its caption in the folder's captions/."""
    return report(
        directory(folder),
        patterns=[pattern],
        caption=f"../report/{subcategory.lower()}.rst",
        category=category,
        subcategory=subcategory,
        labels={"name": "{name}"},
    )
