import re
from itertools import combinations

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindpack import Mind
from mindpack.errors import InputError
from mindpack.procedures.drawing import as_mermaid, layout
from mindpack.records.graph import Graph, check_procedure
from mindpack.records.model import Procedure, Step, Transition
from tests.support import procedure, snapshot

CAPSULE = "REMOUNT_BEGIN\nwhatever was known\nREMOUNT_END"
TO_STATE = {"TRANSPORT": [], "ACTIVE": ["ADAM PING"], "OFF": ["ADAM PING", "ADAM OFF"]}


def graph_of(anywhere=(), **moves):
    steps = [
        Step(
            order, f"Do {name}", name=name, transitions=tuple(Transition(to, f"it is time for {to}") for to in targets)
        )
        for order, (name, targets) in enumerate(moves.items(), 1)
    ]
    return Graph(Procedure(procedure_id="P1", steps=tuple(steps), transitions=tuple(map(Transition, anywhere))))


@pytest.fixture
def examples(example_pack, make_mind):
    mind = make_mind()
    for name in ("adam", "adaptogen"):
        mind.import_pack(example_pack(name))
    return Mind(mind.path)


@pytest.mark.parametrize(
    ("moves", "found"),
    [
        ({"a": ["b"], "b": ["a", "stop"]}, []),
        ({"a": ["B"], "b": ["1"]}, []),
        ({"a": ["nowhere"]}, [("missing-target", "a")]),
        ({"a": ["stop"], "b": ["a"]}, [("unreachable", "b")]),
        ({"a": ["b"], "b": []}, [("no-way-on", "b")]),
        ({"a": ["b"], "b": ["b"]}, [("no-way-on", "b")]),
        ({"a": ["b"], "b": [], "anywhere": ["a"]}, []),
        ({"a": ["stop"], "b": ["a"], "anywhere": ["b"]}, []),
    ],
)
def test_validation_names_the_faulty_step(moves, found):
    assert [(problem.code, problem.step) for problem in graph_of(**moves).problems()] == found


def test_a_faulty_graph_is_refused_with_the_way_out():
    with pytest.raises(InputError, match=r"(?s)goes to 'nowhere'.*stop"):
        check_procedure(graph_of(a=["nowhere"]).procedure)


def test_a_plain_list_of_steps_is_a_chain(make_mind):
    mind = Mind(make_mind(procedures=[procedure("P1", "Release", "Build", "Ship")]).path)
    assert [mind.replay("release", ["next"] * n).state for n in range(4)] == ["1", "2", "stop", "stop"]


def test_replay_reproduces_every_session_transition(examples):
    expected = {
        ("TRANSPORT", "ADAM PING"): "ACTIVE",
        ("ACTIVE", "ADAM OFF"): "OFF",
        ("OFF", "ADAM ON"): "ACTIVE",
        **{(state, CAPSULE): "ACTIVE" for state in TO_STATE},
    }
    events = ["ADAM PING", "ADAM OFF", "ADAM ON", CAPSULE, "hello", "adam ping", "say ADAM OFF", "OFF", "REMOUNT_BEGIN"]
    for state, history in TO_STATE.items():
        for event in events:
            assert examples.replay("adam-session", [*history, event]).state == expected.get((state, event), state)


def test_replay_reproduces_every_reasoning_transition(examples):
    path = ["CONVERGE", "DECIDE", "VERIFY", "DECIDE"]
    for length, state in enumerate(["EXPLORE", *path]):
        assert examples.replay("adam-reasoning", path[:length]).state == state
        assert examples.replay("adam-reasoning", [*path[:length], "There is a hard reversal."]).state == "EXPLORE"
    assert examples.replay("adam-reasoning", ["VERIFY"]).state == "EXPLORE"


def test_a_stop_says_which_transition_reached_it_and_nothing_is_stored(examples):
    before = snapshot(examples.path)
    replayed = examples.replay("improve-skill", ["the skill exists", "critique", "stop"])
    assert (replayed.stopped_by.source, replayed.stopped_by.when) == ("critique", "no finding is confirmed")
    assert replayed.moves == ()
    assert snapshot(examples.path) == before


def test_a_real_capsule_remounts(examples, cli):
    capsule = cli("capsule", "--mind", examples.path).stdout
    assert examples.replay("adam-session", [*TO_STATE["OFF"], capsule]).state == "ACTIVE"


def test_the_commands_draw_and_replay(examples, cli):
    mind = ("--mind", examples.path)
    assert "inherited from examples/adam" in cli("procedure", "show", "adam-session", *mind).stdout
    assert cli("procedure", "show", "adam-session", "--mermaid", *mind).stdout.startswith("flowchart TD")
    events = "\ufeffADAM PING\r\n\r\nADAM OFF\r\n".encode()
    result = cli("procedure", "replay", "adam-session", "--events", "-", "--json", *mind, input=events).json
    assert (result["state"], result["moves"][0]["when"]) == ("OFF", "ADAM ON")
    cli("procedure", "check", *mind)


def test_check_fails_on_a_faulty_procedure(make_mind, cli):
    faulty = msgspec.to_builtins(graph_of(a=["nowhere"]).procedure)
    assert "nowhere" in cli("procedure", "check", "--mind", make_mind(procedures=[faulty]).path, code=1).stdout


def test_text_cannot_become_mermaid_syntax():
    text = 'x"]\nclick s1 "javascript:alert(1)" %%{init}%% <b> `y` | #35;'
    steps = (Step(1, text, name=text, transitions=(Transition("stop", text),)),)
    lines = as_mermaid(Graph(Procedure(procedure_id="P", steps=steps))).splitlines()
    assert len(lines) == 5
    assert not re.search(r"[<%`:{]|click", re.sub(r'"(?:[\w ,.-]|#\d+;)*"', "", "\n".join(lines)))


@given(st.lists(st.lists(st.sampled_from([*"abcde", "stop", "missing"]), max_size=3, unique=True), max_size=5))
def test_a_layout_stays_in_its_frame_and_its_boxes_apart(targets):
    drawn = layout(graph_of(**dict(zip("abcde", targets, strict=False))))
    assert all(one.y + one.height < other.y for one, other in combinations(drawn.boxes, 2))
    assert all(0 <= x <= drawn.width and 0 <= y <= drawn.height for arrow in drawn.arrows for x, y in arrow.points)
