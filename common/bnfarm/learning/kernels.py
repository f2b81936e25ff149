"""K2 as a walk down a tree of families, and local search over orderings by such walks.

`workspace` describes the arrays. A result never depends on what the tree happens to hold.
"""

# NumPy scalars stand in for literals, for each of which Numba would compile a kernel again.
# mypy: disable-error-code="arg-type, assignment, index"

import numpy as np

from bnfarm.arrays import Genes, Ints
from bnfarm.kernel import borrowing_kernel, kernel
from bnfarm.learning.intrinsics import call_at
from bnfarm.learning.tally import UNSCORED
from bnfarm.learning.workspace import (
    ADDITIONS,
    CHILD,
    END,
    FREE,
    KEY,
    NEEDS,
    NEXT,
    NO_STEPS,
    PARENTS,
    PERMITTED,
    REACHES,
    REQUIRED,
    REVISIONS,
    SCORE,
    SIZE,
    STEP,
    TARGET,
    Layout,
    Tree,
)


@borrowing_kernel
def _extend(tree: Tree, child: int, parents: Ints, floor: int) -> None:
    room = len(parents) < tree.max_parents
    for candidate in range(len(tree.arcs)):
        tree.tally.scores[candidate] = room and tree.arcs[child, candidate] == PERMITTED
    call_at(tree.extend, (tree.tally, child, parents, floor))


@borrowing_kernel
def _neighbour(tree: Tree, node: int, toggled: int, score: int) -> int:
    """The node of the family with one parent added or taken away, made if it is new."""
    heap = tree.heap
    key = heap[node + KEY] ^ tree.salts[toggled]
    bucket = key & (len(tree.buckets) - 1)
    found = tree.buckets[bucket]
    while found and heap[found + KEY] != key:
        found = heap[found + NEXT]
    if found:
        return int(found)
    new, child = heap[FREE], heap[node + CHILD]
    required, size, placed = heap[tree.roots[child] + SIZE], 0, False
    # Merge it into the sorted parents, which a variable past all others is imagined to end.
    for index in range(heap[node + SIZE] + 1):
        parent = heap[node + PARENTS + index] if index < heap[node + SIZE] else len(tree.arcs)
        if index >= required and parent > toggled and not placed:
            heap[new + PARENTS + size] = toggled
            size += 1
        placed |= index >= required and parent >= toggled
        heap[new + PARENTS + size] = parent
        size += parent != toggled and parent != len(tree.arcs)
    heap[new + KEY], heap[new + SCORE] = key, score
    heap[new + CHILD], heap[new + SIZE] = child, size
    heap[new + ADDITIONS], heap[new + REVISIONS] = NO_STEPS if size >= tree.max_parents else 0, 0
    heap[new + NEXT], tree.buckets[bucket] = tree.buckets[bucket], new
    heap[FREE] = new + PARENTS + size
    return int(new)


@borrowing_kernel
def _insert_step(heap: Ints, first: int, needs: int, score: int, target: int, tie: int) -> None:
    """Add a step to the list being written from `first`. Of tied steps, the earlier stays ahead."""
    step = heap[FREE]
    heap[FREE] += STEP
    while step > first and score > heap[step - STEP + REACHES] + tie:
        for field in range(STEP):
            heap[step + field] = heap[step - STEP + field]
        step -= STEP
    heap[step + NEEDS], heap[step + REACHES], heap[step + TARGET] = needs, score, target


@borrowing_kernel
def _list_additions(tree: Tree, node: int) -> None:
    heap, first = tree.heap, tree.heap[FREE]
    parents = heap[node + PARENTS : node + PARENTS + heap[node + SIZE]]
    _extend(tree, heap[node + CHILD], parents, heap[node + SCORE])
    heap[node + SCORE] = tree.tally.scores[-1]
    for candidate in range(len(tree.arcs)):
        if tree.tally.scores[candidate] > heap[node + SCORE] + tree.tie:
            _insert_step(heap, first, candidate, tree.tally.scores[candidate], -node, tree.tie)
    heap[node + ADDITIONS], heap[heap[FREE]] = first, END
    heap[FREE] += 1


@borrowing_kernel
def _list_revisions(tree: Tree, node: int) -> None:
    """The steps that drop a parent, or swap one for another variable."""
    heap, needed = tree.heap, tree.heap[node + SCORE] + tree.tie
    required = heap[tree.roots[heap[node + CHILD]] + SIZE]
    droppable = heap[node + PARENTS + required : node + PARENTS + heap[node + SIZE]]
    for parent in droppable:
        smaller = _neighbour(tree, node, parent, np.int64(UNSCORED))
        if not heap[smaller + ADDITIONS]:
            _list_additions(tree, smaller)
    first = heap[FREE]
    for parent in droppable:
        smaller = _neighbour(tree, node, parent, np.int64(UNSCORED))
        if heap[smaller + SCORE] > needed:
            _insert_step(heap, first, len(tree.arcs), heap[smaller + SCORE], smaller, tree.tie)
        step = heap[smaller + ADDITIONS]
        while heap[step + NEEDS] != END and heap[step + REACHES] > needed:
            _insert_step(heap, first, heap[step + NEEDS], heap[step + REACHES], -smaller, tree.tie)
            step += STEP
    heap[node + REVISIONS], heap[heap[FREE]] = first, END
    heap[FREE] += 1


@borrowing_kernel
def _make_room(tree: Tree) -> bool:
    """Empty the tree if it is nearly full, and say whether it was."""
    if tree.heap[FREE] + tree.reserve < len(tree.heap):
        return False
    for bucket in range(len(tree.buckets)):
        tree.buckets[bucket] = 0
    for root in tree.roots[:-1]:
        tree.heap[root + ADDITIONS] = tree.heap[root + REVISIONS] = 0
    tree.heap[FREE] = tree.roots[-1]
    return True


@borrowing_kernel
def _walk(tree: Tree, layout: Layout, child: int, limit: int, column: int, revise: bool) -> int:
    """The family that K2 picks from the variables at positions below `limit`.

    Each variable that it asks about is marked in `column` of `layout.watched`.
    """
    heap, node, steps = tree.heap, tree.roots[child], ADDITIONS
    layout.stamps[column] += 1
    while True:
        step = heap[node + steps]
        while step and heap[step + NEEDS] != END:
            layout.watched[np.uint64(heap[step + NEEDS]), column] = layout.stamps[column]
            if layout.positions[np.uint64(heap[step + NEEDS])] < limit:
                break
            step += STEP
        if step and heap[step + NEEDS] == END:
            if steps == REVISIONS or not revise:
                return int(node)
            steps = REVISIONS
        elif step and heap[step + TARGET] > 0:
            node, steps = heap[step + TARGET], ADDITIONS
        elif _make_room(tree):
            node, steps = tree.roots[child], ADDITIONS
        elif step:
            # Until it is first taken, a step holds the negated node that it adds a parent to.
            base, needs = -heap[step + TARGET], heap[step + NEEDS]
            heap[step + TARGET] = _neighbour(tree, base, needs, heap[step + REACHES])
        elif steps == ADDITIONS:
            _list_additions(tree, node)
        else:
            _list_revisions(tree, node)


@borrowing_kernel
def _settle(tree: Tree, layout: Layout, child: int, revise: bool, wake: bool) -> int:
    """Give a variable the family for its position. Returns the gain."""
    heap, parents = tree.heap, layout.parents[child]
    node = _walk(tree, layout, child, layout.positions[child], child, revise)
    gain = heap[node + SCORE] - layout.scores[child]
    if heap[node + KEY] != layout.keys[child]:
        layout.awake[child] |= wake
        index = 0
        while parents[index] != END:
            layout.awake[parents[index]] |= wake
            index += 1
        for index in range(heap[node + SIZE]):
            parents[index] = heap[node + PARENTS + index]
            layout.awake[parents[index]] |= wake
        parents[heap[node + SIZE]] = END
        layout.scores[child], layout.keys[child] = heap[node + SCORE], heap[node + KEY]
    return int(gain)


@borrowing_kernel
def _draw(layout: Layout, bound: int) -> int:
    """A number below `bound`, by a 64-bit linear congruence with Knuth's MMIX constants."""
    state = layout.random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    layout.random[0] = state
    return int(np.int64(state >> np.uint64(33)) * bound >> 31)


@borrowing_kernel
def _one_in(layout: Layout, chances: int) -> bool:
    return _draw(layout, np.int64(chances)) == 0


@borrowing_kernel
def _move(tree: Tree, layout: Layout, variable: int, target: int, wake: bool) -> int:
    """Move a variable, stopping short of breaking a required arc. Returns the gain."""
    order, positions, journal = layout.order, layout.positions, layout.journal
    source = place = positions[variable]
    way, gain, revise = 1 if target > source else -1, 0, np.bool_(True)
    journal[0] += 1
    journal[2 * journal[0]], journal[2 * journal[0] + 1] = variable, source
    while place != target:
        other = order[place + way]
        if tree.arcs[variable, other] == REQUIRED or tree.arcs[other, variable] == REQUIRED:
            break
        order[place], positions[other] = other, place
        place += way
        order[place], positions[variable] = variable, place
        if layout.watched[variable, other] == layout.stamps[other]:
            gain += _settle(tree, layout, other, revise, wake)
    return gain + _settle(tree, layout, variable, revise, wake)


@borrowing_kernel
def _best_position(tree: Tree, layout: Layout, variable: int) -> tuple[int, int]:
    """One of the best positions for a variable, chosen at random, and what moving there gains."""
    heap, positions, watched, stamps = tree.heap, layout.positions, layout.watched, layout.stamps
    variables, source, revise = len(layout.order), positions[variable], np.bool_(True)
    best_place, best_gain, ties = source, 0, 1
    for way in (-1, 1):
        positions[variable] = -1 if way < 0 else variables
        column, own_gain, others_gain = variable, 0, 0
        for place in range(source + way, -1 if way < 0 else variables, way):
            other = layout.order[place]
            if tree.arcs[variable, other] == REQUIRED or tree.arcs[other, variable] == REQUIRED:
                break
            if watched[variable, other] == stamps[other]:
                node = _walk(tree, layout, other, place, variables + 1, revise)
                others_gain += heap[node + SCORE] - layout.scores[other]
            if watched[other, column] == stamps[column]:
                column = variables
                node = _walk(tree, layout, variable, place + (way > 0), column, revise)
                own_gain = heap[node + SCORE] - layout.scores[variable]
            if own_gain + others_gain >= best_gain:
                ties = ties + 1 if own_gain + others_gain == best_gain else 1
                if _one_in(layout, ties):
                    best_place, best_gain = place, own_gain + others_gain
    positions[variable] = source
    return best_place, best_gain


@borrowing_kernel
def _descend(tree: Tree, layout: Layout, variable: int) -> int:
    """Move each waking variable to its best position, in turn from `variable`. Returns the gain."""
    variables, total, asleep = len(layout.order), 0, 0
    while asleep < variables and 4 * layout.journal[0] < len(layout.journal):
        variable = variable + 1 if variable + 1 < variables else 0
        asleep += 1
        if layout.awake[variable]:
            place, gain = _best_position(tree, layout, variable)
            total += _move(tree, layout, variable, place, gain > 0)
            layout.awake[variable], asleep = False, 0
    return total


@borrowing_kernel
def _drag(tree: Tree, layout: Layout, variable: int, parent: int, place: int) -> int:
    """Reverse an arc: move a variable to `place`, ahead of its parent, with its other ancestors.

    Moving it alone would cost it all its parents, which is what makes a local optimum.
    """
    order, dragged, last, gain = layout.order, layout.dragged, layout.positions[variable], 0
    for other in order[place : last + 1]:
        dragged[other] = other == variable
    for later in range(last, place, -1):
        index, other = 0, order[later]
        while dragged[other] and layout.parents[other, index] != END:
            dragged[layout.parents[other, index]] = True
            index += 1
    dragged[parent] = False
    for later in range(place + 1, last + 1):
        if dragged[order[later]]:
            gain += _move(tree, layout, order[later], place, np.bool_(True))
            place += 1
    return gain


@borrowing_kernel
def _kick(tree: Tree, layout: Layout) -> None:
    """Upset the ordering around one variable and descend. Undo it all if the score has fallen."""
    variables, journal, wake = len(layout.order), layout.journal, np.bool_(True)
    variable, journal[0], gain = _draw(layout, variables), 0, 0
    for _ in range(1 + _one_in(layout, 2)):
        size = np.int64(0)
        while layout.parents[variable, size] != END:
            size += 1
        if size == 0 or _one_in(layout, 16):
            gain += _move(tree, layout, variable, _draw(layout, variables), wake)
        else:
            parent = np.int64(layout.parents[variable, _draw(layout, size)])
            place = layout.positions[parent]
            place = place if _one_in(layout, 2) else _draw(layout, place + 1)
            gain += _drag(tree, layout, variable, parent, place)
            variable = parent if _one_in(layout, 2) else variable
    gain += _descend(tree, layout, variable)
    while gain < 0 and journal[0]:
        variable, place = journal[2 * journal[0]], journal[2 * journal[0] + 1]
        journal[0] -= 1
        _move(tree, layout, variable, place, not wake)
        journal[0] -= 1


@kernel
def evaluate(
    tree: Tree,
    layout: Layout,
    orderings: Genes,
    revise: bool,
    kicks: int,
    seed: int,
    results: Ints,
) -> None:
    """Write each ordering's score and a hash of its graph. `layout` is left at the last one.

    Unless `kicks` is negative, each ordering is first improved in place.
    """
    variables = len(layout.order)
    for row in range(len(orderings)):
        # A variable keeps its family if all before it are as in the last ordering.
        same = 0
        while row and kicks < 0 and same < variables and layout.order[same] == orderings[row, same]:
            same += 1
        layout.random[0] = seed
        for place in range(same, variables):
            variable = np.int64(orderings[row, place])
            layout.order[place], layout.positions[variable] = variable, place
            layout.random[0] ^= np.uint64(tree.salts[variable]) * np.uint64(2 * place + 1)
        for variable in layout.order[same:]:
            _settle(tree, layout, variable, revise, np.bool_(False))
        gain = np.int64(kicks >= 0)
        while gain:
            for variable in range(variables):
                layout.awake[variable] = True
            layout.journal[0] = 0
            gain = _descend(tree, layout, _draw(layout, variables))
        for _ in range(kicks):
            _kick(tree, layout)
        score = signature = 0
        for variable in range(variables):
            orderings[row, variable] = layout.order[variable]
            score += layout.scores[variable]
            signature ^= layout.keys[variable] * (tree.salts[variable] | 1)
        results[0, row], results[1, row] = score, signature


@kernel
def score_extensions(tree: Tree, child: int, families: Ints, floors: Ints, scores: Ints) -> None:
    """Turn each row of marks into the scores with those variables added, and then without any."""
    for row in range(len(families)):
        for candidate in range(scores.shape[1]):
            tree.tally.scores[candidate] = scores[row, candidate]
        call_at(tree.extend, (tree.tally, child, families[row], floors[row]))
        for candidate in range(scores.shape[1]):
            scores[row, candidate] = tree.tally.scores[candidate]
