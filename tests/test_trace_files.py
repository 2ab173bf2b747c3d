"""Trace files as other programs write them, and as they get them wrong."""

import re

import pytest

import drillmaster
from drillmaster import InputError
from drillmaster.kb.trace_files import read_schema, read_traces
from drillmaster.priors.rts.names import clashes

FILE = """\
{"drillmaster":1,"schema":{"game":"lamps","types":[{"name":"lamp"}],"attributes":[\
{"name":"lit","kind":"flag"},{"name":"owner","kind":"name","role":"owner"},{"name":"heat"}],\
"commands":[{"name":"press","parameters":[{"name":"lamp","kind":"actor"}]}]}}
{"command":["press",1],"entities":[{"id":1,"type":"lamp","lit":0,"owner":"self"}],"size":[],\
"frame":10,"changes":[[11,1,"heat",5],[12,1,"lit",1]],"frames":2,"ended":2}
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "run.jsonl").write_text(content)
        schema = read_schema(path, clashes)
        return schema, [trace for _, trace in read_traces(path, schema)]

    return read


@pytest.mark.parametrize(
    "saved",
    [
        re.sub(r'"\w+":', lambda key: key[0].title(), FILE),
        FILE.replace('"flag"', '"Flag"').replace('"role":"owner"', '"role":"OWNER"'),
        FILE.replace('"type":"lamp"', '"type":"LAMP"').replace('"self"', '"Self"'),
        FILE.replace('12,1,"lit"', '12,"1","LIT"'),
        FILE.replace('"id":1', '"id":"1"'),
        FILE.replace('"press",1', '"Press",1.0'),
        FILE.replace(',"frames":2', ""),
        FILE + FILE.splitlines()[0].replace("drillmaster", "Drillmaster"),
    ],
)
def test_other_ways_of_writing_give_the_same_trace(read, saved):
    assert saved != FILE
    assert read(saved) == read(FILE)


@pytest.mark.parametrize(
    ("old", "new", "line", "names"),
    [
        ('"kind":"flag"', '"knd":"flag"', 1, "knd.*kind"),
        ('"game":"lamps"', '"game":"lamps","game":"x"', 1, "twice"),
        ('"drillmaster":1', '"drillmaster":2,"new":0', 1, "upgrade"),
        ('"drillmaster":1,', "", 1, "no header"),
        ('"changes"', '"change"', 2, "changes"),
        ('"ended":2', '"ended":2,"changes":[]', 2, "twice"),
        ('"ended":2', '"ended":2,"Changes":[]', 2, "twice"),
        ('"lit":0', '"lit":0,"Lit":1', 2, "twice"),
        ('"lit":0', '"lit":2', 2, "true or false"),
        ('"heat",5', '"heat",NaN', 2, "JSON"),
        ('"heat",5', '"heat","hot"', 2, "number"),
        ('"heat",5', '"hat",5', 2, "heat"),
        ('"heat",5', '"id",5', 2, "another id"),
        ('"type":"lamp"', '"type":"lmap"', 2, "lamp"),
        ('"type":"lamp",', "", 2, "no type"),
        ('"id":1,', "", 2, "no id"),
        ('"self"}', '"self"},{"id":"1","type":"lamp"}', 2, "two entities"),
        ('"self"', '"me"', 2, "owner"),
        ("[12,1,", "[12,2,", 2, "no entity"),
        ('"press",1', '"press",2', 2, "no entity"),
        ('"press",1', '"press",[1]', 2, "no id"),
        ('"press",1', '"press"', 2, "LAMP"),
        ("[11,", "[13,", 2, "in order"),
        ("[11,", "[1,", 2, "same clock"),
        ('"frames":2', '"frames":1', 2, "take 2"),
        ('"ended":2', '"ended":12', 2, "take 12"),
        ('"ended":2', '"ended":-1', 2, "negative"),
        ('"size":[]', '"size":[1]', 2, "width"),
    ],
)
def test_a_mistake_names_the_line_and_the_cause(read, old, new, line, names):
    with pytest.raises(InputError, match=f"run.jsonl:{line}: .*{names}"):
        read(FILE.replace(old, new))


def test_an_entity_appears_with_its_type(tmp_path):
    made = FILE.replace('[12,1,"lit",1]', '[12,"2","owner","self"],[12,2,"type","lamp"]')
    (tmp_path / "run.jsonl").write_text(made)
    [event] = drillmaster.watch(tmp_path / "run.jsonl").knowledge.events
    [(_, new, kind)] = [effect for effect in event.effects if effect[0] == "create"]
    assert kind in ("lamp", ("type", "?lamp"))
    assert ("=", ("owner", new), "self") in event.effects
