"""Which column is what in a later table, by how the first one was read."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.graph.reading import Reading, spelled
from tne_numba.graph.sides import without_prefix
from tne_numba.io.cells import in_file
from tne_numba.io.columns.guess import USUAL, ask, guess_roles
from tne_numba.io.options import ENDS, EVENT_ROLES, Choice
from tne_numba.io.tables.table import Table

_DIFFERS = "its columns are not those of the earlier events: give --columns"


def reading_of(table: Table, chosen: bool = False) -> Reading:
    """What to remember of a table's columns."""
    names = {role: str(table.names[at]) for role, at in table.places.items() if table.names}
    return Reading(table.places, names, table.width, chosen, in_file=bool(table.name))


def as_earlier(table: Table, earlier: Reading) -> Choice:
    """The earlier table's roles, as a choice for this one; no choice if they do not bear on it."""
    if table.names:
        return _by_name(table, earlier)
    if not earlier.places or bool(table.name) != earlier.in_file:
        return Choice()
    if table.width == earlier.width and earlier.chosen:
        return Choice(earlier.places)
    if table.width == earlier.width and table.name and not table.konect:
        return _unless_unlike(table, earlier)
    if earlier.chosen and (table.name or not earlier.names):  # tuples may follow a DataFrame
        raise InputError(f"{_DIFFERS}, such as {spelled(earlier.places)}")
    return Choice()


def check_names_tell(frame: Table, earlier: Reading) -> None:
    """Refuse a DataFrame without names that may be in the earlier file's order, or the usual."""
    may_be_like = earlier.in_file and not frame.names and frame.width == earlier.width
    if may_be_like and not USUAL.items() <= earlier.places.items():
        raise InputError(
            f"the DataFrame's columns have no names, and the earlier file had the order "
            f"{spelled(earlier.places)}: name them source, target and time"
        )


def _by_name(table: Table, earlier: Reading) -> Choice:
    names, wanted = list(map(str, table.names)), list(earlier.names.values())
    if Choice(by_name=earlier.names).names_all(names):
        if any(names.count(name) > 1 for name in wanted):  # as JODIE's features are
            return Choice(earlier.places if table.width == earlier.width else {})
        left_out = dict.fromkeys(EVENT_ROLES, "_") if earlier.chosen else {}
        return Choice(by_name=left_out | earlier.names)
    if earlier.chosen and wanted and not set(USUAL) <= set(names):
        raise InputError(_DIFFERS)
    return Choice()


def _unless_unlike(table: Table, earlier: Reading) -> Choice:
    """Roles that nobody chose hold for a file without a header, unless its data speak against."""
    try:
        guessed = guess_roles(table.profiles)
    except InputError:
        return Choice(earlier.places)
    is_plain = table.profiles[guessed["time"]].is_stamp
    if guessed == earlier.places or (guessed == USUAL and not (is_plain or earlier.names)):
        return Choice(earlier.places)
    if not (earlier.names and is_plain and guessed["time"] != earlier.places.get("time")):
        ask("its columns look unlike the earlier ones", earlier.places, guessed)
    return Choice()  # the earlier header described only its own file


def check_nothing_lost(tables: list[Table], earlier: Events, later: Events) -> None:
    """Refuse later tables, read without `--columns`, that lose the weights or reverse the edges.

    A model of format 1 does not say how its table was read, so there only its events can tell.
    """
    reading, is_known = earlier.reading, bool(earlier.reading.places)
    for table in tables:
        in_files = reading.in_file and table.name and earlier.weight is not None
        had_weights = "weight" in reading.places and (reading.chosen or in_files)
        may_hold_them = not is_known and earlier.weight is not None
        may_hold_them = may_hold_them and table.width > len(table.places)
        if (had_weights or may_hold_them) and "weight" not in table.places:
            with in_file(table.name):
                raise InputError(
                    "the earlier events had weights: give --columns, with the weight or without it"
                )
    table, places = tables[0], tables[0].places
    is_open = table.name and not is_known and tuple(map(table.name_of, ENDS)) != ENDS
    if is_open and earlier.directed and _look_reversed(earlier, later):
        swapped = places | {"source": places["target"], "target": places["source"]}
        ask(f"{table.name}: its events look like the model's in reverse", swapped, places)


def _look_reversed(earlier: Events, later: Events) -> bool:
    """Whether more of the later pairs fit the earlier events backwards than forwards."""
    pairs = np.unique([later.source, later.target], axis=1)
    if earlier.is_target is not None:  # a pair fits if each end is known on its side
        ids = without_prefix(later.nodes)
        sends, receives = (earlier.index.find(earlier.on_side(ids, s)) >= 0 for s in (False, True))
        forwards, backwards = sends[pairs] & receives[pairs[::-1]]
    else:
        links = np.ones(len(earlier), bool), (earlier.source, earlier.target)
        linked = sparse.csr_array(links, shape=(earlier.n_nodes + 1,) * 2)  # row −1 is empty
        if 2 * linked.multiply(linked.T).nnz > linked.nnz:  # replies would look the same
            return False
        source, target = earlier.index.find(later.nodes)[pairs]
        forwards, backwards = linked[source, target], linked[target, source]
    return bool(backwards.sum() - forwards.sum() > 2 * np.sqrt(np.sum(forwards != backwards)))
