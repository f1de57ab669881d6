"""Lists of positions that are one run, or that a kernel's shortcut could take for one."""


def runs(count: int, start: int) -> dict[str, list[int]]:
    """By name. Each has `count` different positions, from `start` to at most `start + count`."""
    run, middle = list(range(start, start + count)), count // 2
    swapped, stray = run.copy(), run.copy()
    if count > 3:
        swapped[middle - 1], swapped[middle] = run[middle], run[middle - 1]
    stray[middle] = start + count
    return {
        "run": run,
        "backward": run[::-1],
        # These two have the ends of a run.
        "swapped": swapped,
        "stray": stray,
        "gap": [*run[:-1], start + count],
    }


RUNS = tuple(runs(1, 0))
