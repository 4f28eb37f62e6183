"""Which column is what, by the names in a header."""

from __future__ import annotations

import re
from collections.abc import Sequence

_WORDS = {
    "source": "source src from sender caller origin head author node1 id1 user1 person1 nodea "
    "usera persona initiator follower payer rater ego",
    "target": "target tgt trg dst dest destination to receiver recipient recipients callee tail "
    "node2 id2 user2 person2 nodeb userb personb followee payee ratee alter",
    "time": "time timestamp ts t datetime date unixts unixtime unixtimestamp epoch when",
    "weight": "weight weights w",
    "cc": "cc",
    "bcc": "bcc",
    "node": "node id nodeid vertex",
    "label": "label class category community group y",
    # These count only where the header has none of the words above.
    "user": "user customer",
    "item": "item product movie page song track artist album book video course",
    "moment": "sent created received posted day year month week step snapshot period seconds",
    # These are never times.
    "amount": "rating ratings score stars amount value count price sign trust strength "
    "duration elapsed response wait travel",
}
_MEANING = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_FILLERS = {"id", "ids", "node", "name", "address", "addresses", "email", "user", "account", "idx"}
_GENERIC = {"id", "idx", "name", "no", "number", "code", "key", ""}
_UNITS = {"s": "s", "sec": "s", "seconds": "s", "ms": "ms", "us": "us", "ns": "ns", "days": "D"}
_LETTER_PAIRS = (("u", "v"), ("u", "i"), ("i", "j"), ("a", "b"))
# Under one name from each of these lists, the two ends are different kinds of node.
_PEOPLE = (
    "user customer student author member person employee client buyer seller viewer listener "
    "reader reviewer visitor player patient actor editor developer shopper learner friend "
    "manager colleague coauthor follower followee mentor mentee contact peer partner opponent "
    "lender borrower winner loser retweeter retweeted truster trustee"
)
_THINGS = (
    "item product movie page song track artist album book video course paper article post "
    "thread topic tag hashtag game app ad sku venue place business merchant store shop repo "
    "repository project group subreddit channel question film title event document url "
    "journal restaurant hotel"
)
_MAIL_WORDS = {"to", "recipient", "recipients", "receiver"}


def words(name: object) -> list[str]:
    """A name in lower-case words: "FromNodeId" is from, node, id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W_]+", spaced.lower())


def meaning(name: object) -> str | None:
    """What a column of this name holds, if the name is a usual one."""
    parts = words(name)
    core = [word for word in parts if word not in _FILLERS]
    for form in (parts, core, [word for word in parts if word != "id"]):
        if found := _MEANING.get("".join(form)):
            return found
    if len(parts) > 1 and parts[-1] not in _FILLERS:
        meanings = {_MEANING.get(word) for word in parts if len(word) > 1}
        if meanings & {"time", "moment"} and "amount" not in meanings and "zone" not in parts:
            return "moment"
    return None


def columns_by_meaning(names: Sequence[object]) -> dict[str, list[int]]:
    """For each meaning that the header has a name for, the places of those names."""
    found: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        found.setdefault(meaning(name) or "", []).append(place)
    if "source" not in found and "target" not in found:
        letters = ["".join(words(name)) for name in names]
        for one, other in _LETTER_PAIRS:
            if one in letters and other in letters:
                return found | {"source": [letters.index(one)], "target": [letters.index(other)]}
    for weak, strong in (("user", "source"), ("item", "target"), ("moment", "time")):
        if weak in found:
            found.setdefault(strong, found[weak])
    return found


def is_event_header(cells: Sequence[str]) -> bool:
    """Whether a row names both ends of an event, or one end and its time."""
    if any(cell[:1].isdigit() for cell in cells):
        return False
    found = {"source", "target", "time"} & set(columns_by_meaning(cells))
    return len(found) > 1 and (
        "time" in found or any(len(cell) > 1 for cell in cells[:2]) or list(cells[:2]) == ["u", "v"]
    )


def is_index(name: object) -> bool:
    """Whether this is the name under which row numbers are written."""
    return words(name) in ([], ["unnamed", "0"], ["index"], ["idx"], ["row"])


def count_sides(source: object, target: object) -> int | None:
    """2 for names such as user_id and song_id, 1 for such as from and to; None if unknown."""
    one, other = (
        {word.rstrip("0123456789").removesuffix("s") for word in words(name)} - _GENERIC
        for name in (source, target)
    )
    people, things = ({w.removesuffix("s") for w in text.split()} for text in (_PEOPLE, _THINGS))
    if one & other:
        return 1
    for first, second in ((one, other), (other, one)):
        if first & people and second & things and not (first & things or second & people):
            return 2
    if (one & people and other & people) or max(map(len, one | other), default=0) < 3:
        return 1
    roles = {*map(meaning, (source, target)), *map(_MEANING.get, one | other)}
    may_differ = things & (one | other) or ({"author"} in (one, other) and "target" not in roles)
    return 1 if roles & {"source", "target"} and not may_differ else None


def is_recipient(name: object) -> bool:
    """Whether this is a mail log's name for the target."""
    return bool(_MAIL_WORDS & set(words(name)))


def unit_in(name: object) -> str | None:
    """The unit in a name such as time_ms."""
    parts = words(name)
    return _UNITS.get(parts[-1]) if len(parts) > 1 else None
