"""Mail logs."""

import pandas as pd

from tne_numba import as_events


def pairs(events):
    return sorted(zip(events.nodes[events.source], events.nodes[events.target], strict=True))


def test_each_recipient_gets_one_event(read):
    events = read(
        "From,To,Cc,Bcc,Date\n"
        'A <A@x.org>,"b@x.org; c@x.org; Doe, Di <d@x.org>;",B@X.org,e@x.org,1\n'
        "b@x.org,,a@x.org,,2\n"
        "b@x.org,undisclosed-recipients:;,,,3\n"
    )
    assert [one[0] + other[0] for one, other in pairs(events)] == ["ab", "ac", "ad", "ae", "ba"]
    assert "dropped 1 row with no recipient" in events.notes


def test_names_without_addresses_are_parted_at_semicolons(read):
    events = read('From,To,Date\nAna,"Doe, Di; Bo",1\n')
    assert pairs(events) == [("Ana", "Bo"), ("Ana", "Doe, Di")]


def test_a_sender_is_one_address(refusal):
    assert "line 3: the sender" in refusal("From,To,Date\na@x,b@x,1\na@x; c@x,b@x,2\n")


def test_addresses_as_plain_ids_stay_exact_until_two_spellings_meet():
    frame = pd.DataFrame({"source": ["Ana@x.org", "bo@x.org"], "target": "cy@x.org", "time": 1})
    assert "Ana@x.org" in as_events(frame).nodes
    assert as_events(frame.assign(source=["Ana@x.org", "ana@x.org"])).n_nodes == 2


def test_a_column_called_cc_may_be_something_else(read):
    assert pairs(read("source,target,time,cc\na,b,1,DE\n")) == [("a", "b")]


def test_handles_are_not_mail(read):
    assert pairs(read("from,to,time\n@Ana,@ana,1\n")) == [("@Ana", "@ana")]
