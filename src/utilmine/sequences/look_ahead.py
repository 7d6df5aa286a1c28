"""Under a length cap: bounding all of a node's children by what follows each, in two passes.

Building a child's node would tell as much, but reads the long rows again for every child. Only
the items with the largest gains are watched. The very largest, the top item, is followed value by
value, because the best patterns tend to repeat it. docs/sequence-search.md has the proof.
"""

from utilmine.data.sorting import sort_keyed
from utilmine.runtime.jit import Codes, Ints, helper, signed, unsigned
from utilmine.sequences.bounds import with_additions
from utilmine.sequences.layout import ABSENT, WATCHED_ITEMS, LookAhead, Scratch


@helper
def tighten_children(
    items: Codes, values: Ints, scratch: Scratch, rows: int, live: int, room: int
) -> None:
    """Lower the bounds of the children that have ends. Each may take `room` more items."""
    ahead, slots = scratch.ahead, 0
    unwatched_gain = _watch_largest_gains(scratch, live)
    for place in range(2 * live):
        ahead.child_slots[place] = -1
        if scratch.children[place].ends and slots < len(ahead.gains):
            ahead.child_slots[place], ahead.first_ends[slots] = slots, -1
            for rank in range(WATCHED_ITEMS):
                ahead.gains[slots, rank] = ahead.prefixes[slots, rank] = 0
                ahead.gains_with_top[slots, rank] = ahead.with_top[slots, rank] = 0
            slots += 1
    start = 0
    for number in range(rows):
        row = scratch.rows[number]
        if number + 1 == rows or scratch.rows[number + 1].owner != row.owner:
            found = _find_first_ends(items, values, scratch, start, signed(row.stop))
            _add_what_follows(items, values, ahead, found, signed(row.stop), room)
            start = signed(row.stop)
    for place in range(2 * live):
        slot, child = ahead.child_slots[place], scratch.children[place]
        if slot >= 0:
            by_unwatched = with_additions(child.positive, unwatched_gain, room)
            by_watched = _bound(ahead, slot, unwatched_gain, room)
            child.bound = min(child.bound, max(by_unwatched, by_watched))


@helper
def _bound(ahead: LookAhead, slot: int, unwatched_gain: int, room: int) -> int:
    """A bound on descendants that add the top item, or are led by another watched item."""
    bound, other_gain = 0, unwatched_gain
    for rank in range(1, WATCHED_ITEMS):
        prefix, gain = ahead.prefixes[slot, rank], ahead.gains[slot, rank]
        bound = max(bound, with_additions(prefix, gain, room))
        other_gain = max(other_gain, ahead.gains_with_top[slot, rank])
    for times in range(1, room + 1):
        with_top = ahead.with_top[slot, times - 1]
        bound = max(bound, with_additions(with_top, other_gain, room - times))
    return bound


@helper
def _watch_largest_gains(scratch: Scratch, live: int) -> int:
    """Rank the items by gain, with one last rank for all the unwatched. Return their top gain."""
    for item in range(live):
        scratch.order[item].key, scratch.order[item].tie = -scratch.live_gains[item], item
    sort_keyed(scratch.order, live)
    for rank in range(live):
        scratch.ahead.ranks[scratch.order[rank].tie] = min(rank, WATCHED_ITEMS)
    return int(-scratch.order[WATCHED_ITEMS].key) if live > WATCHED_ITEMS else 0


@helper
def _find_first_ends(items: Codes, values: Ints, scratch: Scratch, start: int, stop: int) -> int:
    """List and count the children in one owner's entries, by first end, with their utilities."""
    ahead, found = scratch.ahead, 0
    for entry in range(unsigned(start), unsigned(stop)):
        context, place = scratch.contexts[entry], 2 * items[entry]
        slot = ahead.child_slots[place]
        if (slot >= 0) & (context.before != ABSENT):
            found = _note_end(ahead, slot, entry, context.before + values[entry], start, found)
        slot = ahead.child_slots[place + 1]
        if (slot >= 0) & (context.beside != ABSENT):
            found = _note_end(ahead, slot, entry, context.beside + values[entry], start, found)
    return found


@helper
def _note_end(ahead: LookAhead, slot: int, entry: int, utility: int, start: int, found: int) -> int:
    at = unsigned(slot)
    is_first = ahead.first_ends[at] < start
    ahead.first_ends[at] += (signed(entry) - ahead.first_ends[at]) * is_first
    ahead.utilities[at] = max(ahead.utilities[at] * (not is_first), utility)
    ahead.found_slots[unsigned(found)] = slot
    return int(found + is_first)


@helper
def _add_what_follows(
    items: Codes, values: Ints, ahead: LookAhead, found: int, stop: int, room: int
) -> None:
    """Scan an owner's entries backwards, adding to each child the gains that follow it."""
    later, top_values, top_count = ahead.later_values, ahead.top_values, 0
    for rank in range(WATCHED_ITEMS + 1):
        later[rank] = -1
    for place in range(found - 1, -1, -1):
        slot = ahead.found_slots[place]
        first, utility = ahead.first_ends[slot] + 1, ahead.utilities[slot]
        for entry in range(unsigned(first), unsigned(stop)):
            rank, value = ahead.ranks[items[entry]], max(0, values[entry])
            later[rank] = max(later[rank], value)
            if not rank:
                top_count = _insert(top_values, top_count, room, value)
        stop, gains, prefixes = first, ahead.gains[slot], ahead.prefixes[slot]
        for rank in range(len(gains)):
            gains[rank] += max(0, later[rank])
            prefixes[rank] += utility if later[rank] >= 0 else 0
        if top_count:
            gains = ahead.gains_with_top[slot]
            for rank in range(len(gains)):
                gains[rank] += max(0, later[rank])
            for earlier in range(top_count):
                utility += top_values[earlier]
                ahead.with_top[slot, earlier] += utility


@helper
def _insert(descending: Ints, count: int, most: int, value: int) -> int:
    """Keep the `most` largest values, in an array with a place to spare. Return how many."""
    place = count
    while place and descending[place - 1] < value:
        descending[place], place = descending[place - 1], place - 1
    descending[place] = value
    return min(count + 1, most)
