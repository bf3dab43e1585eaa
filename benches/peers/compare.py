"""Prints the table for the groups named, or for all. The ratio is their time over ours."""

import sys

if __name__ == "__main__":
    # Imported here so that each peer's process loads only what that peer needs.
    import clustering
    import commands
    import homology
    import omics
    import package
    import reading
    import scaling
    import timing

    groups = {
        "omics": omics.compare,
        "bins": omics.compare_bins,
        "clustering": clustering.compare,
        "automatic": clustering.compare_automatic,
        "consensus": homology.compare_consensus,
        "rips": homology.compare_rips,
        "reading": reading.compare,
        "threads": scaling.compare_threads,
        "sizes": scaling.compare_sizes,
        "visium-hd": scaling.compare_visium_hd,
        "commands": commands.compare,
        "python": package.compare,
    }
    names = sys.argv[1:] or list(groups)
    if not set(names) <= set(groups):
        sys.exit(f"the groups are {', '.join(groups)}")
    if not set(names) <= {"commands", "python"}:
        timing.header()
    for name in sorted(names, key=list(groups).index):
        groups[name]()
