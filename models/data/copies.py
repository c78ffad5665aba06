"""Rows that are copies of each other, and so must not lie on both sides of a fold."""

import numpy as np

from risklist.models.data.arrays import Flags, Integers

# More rows than this with the same features are a kind of person, not one person copied.
MOST_COPIES = 50
FEWEST_COPIED_CASES = 10
FEWEST_COPIED_SHARE = 0.02
# Rows that are alike by chance seldom share a rare label. Copies always do.
AGREEING_SHARE = 0.8


def find_copies(digests: Integers, cases: Flags, entities: Integers) -> Integers | None:
    """Equal numbers for an entity's rows and their copies; None if nothing was copied.

    `digests` are equal for rows with the same features.
    """
    group = np.unique(digests, return_inverse=True)[1]
    sizes, group_cases = np.bincount(group), np.bincount(group, cases)
    first = int(entities.max()) + 1
    spread = np.bincount(np.unique(group * first + entities) // first)  # How many entities.
    is_twin = (spread > 1) & (sizes <= MOST_COPIES)
    copied = group_cases[is_twin & (group_cases == sizes)].sum()
    twins = group_cases[spread > 1].sum()
    if copied < max(FEWEST_COPIED_CASES, FEWEST_COPIED_SHARE * cases.sum(), AGREEING_SHARE * twins):
        return None
    from scipy.sparse import coo_array, csgraph

    joined = is_twin[group]
    links = (np.ones(joined.sum()), (entities[joined], first + group[joined]))
    graph = coo_array(links, shape=(first + len(sizes),) * 2)
    return np.asarray(csgraph.connected_components(graph, directed=False)[1][entities])
