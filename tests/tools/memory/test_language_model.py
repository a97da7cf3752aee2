"""The OpenAI protocol, against a small local server whose answers each test dictates."""

import json
import threading

import pytest
from clients import invoke
from memory_support import Mind, contents, loaded
from scripted_model import scripted_model

from mcp_substrate import InvalidArgument, Substrate
from mcp_substrate.inference import Chat, ChatFailed
from mcp_substrate.tools.memory.consolidation import consolidate

BEES = [
    "The bees swarmed from the north hive in May.",
    "The bees swarmed from the old hive after a hot week.",
    "A crowded hive made the bees swarm again.",
]
DUES = ["Dues are thirty euros a year.", "Dues are thirty euros a year!"]


@pytest.fixture
def server():
    with scripted_model() as server:
        yield server


@pytest.fixture
def guided(open_store, server):
    return Mind(open_store(llm=server.chat))


def test_a_subject_and_links_are_inferred_and_marked(guided, server):
    cause = guided.add("The tea gave Ada a headache.")
    server.answer = f'```json\n{{"subject": "Ada\'s drink", "caused_by": ["{cause}"]}}\n```'

    reply = guided.remember("Ada drinks water, not tea.")

    path, authorization, body = server.requests[-1]
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", "Bearer sesame", "tiny")
    assert "headache" in body["messages"][-1]["content"]
    assert reply["inferred"] == {"subject": "Ada's drink", "links": {"caused_by": [cause]}}
    [link] = guided.call("get_knowledge", names=["Ada's drink"])["connections"]
    assert link["properties"] == {"inferred": True}
    assert body["response_format"]["json_schema"]["schema"]["properties"]["follows"]["items"] == {
        "enum": [cause]
    }


@pytest.mark.parametrize("inference", [{"contradicts": ["Drink"]}, {"subject": "Drink"}])
def test_an_inferred_replacement_is_only_a_suggestion(guided, server, inference):
    guided.remember("Ada drinks tea.", subject="Drink")
    server.answer = inference

    reply = guided.remember("Ada drinks milk.")

    assert (reply["inferred"]["may_replace"], reply["superseded"]) == (["Drink"], [])
    assert contents(reply["similar"]) == ["Ada drinks tea."]
    settled = guided.remember("Ada drinks milk.", contradicts=["Drink"])
    assert contents(settled["superseded"]) == ["Ada drinks tea."]


def test_a_service_that_cannot_constrain_its_output_is_asked_without(server):
    server.answer = lambda: 400 if "response_format" in server.requests[-1][2] else {"n": 1}

    assert server.chat.object("Count.", {}, {"type": "object"}, None) == {"n": 1}


def test_the_caller_overrules_the_model_which_touches_only_what_it_was_shown(guided, server):
    tea = guided.add("Tea is out.")
    guided.remember("Four digits.", subject="Safe code")
    guided.remember("Tea is secret.", domain="other")
    server.answer = {"subject": "Safe code", "contradicts": ["Safe code"], "caused_by": [tea]}

    assert guided.remember("Bought tea.", caused_by=[])["inferred"] is None
    assert guided.truth(subject="Safe code")["answer"] == "Four digits."
    assert "secret" not in json.dumps(server.requests[-1])


@pytest.mark.parametrize("inference", [{"contradicts": ["Drink"]}, {"subject": "Drink"}])
def test_an_inference_applies_only_to_the_state_that_the_model_read(
    guided, open_store, server, inference
):
    other = Mind(open_store())
    other.remember("Ada drinks tea.", subject="Drink")
    server.answer = lambda: (other.remember("Ada drinks milk.", subject="Drink"), inference)[-1]

    reply = guided.remember("Ada drinks no tea any more.")

    assert "Ada drinks tea." in json.dumps(server.requests[-1])
    assert (reply["inferred"], reply["superseded"]) == (None, [])


def test_the_model_is_asked_again_if_what_it_read_was_forgotten(guided, open_store, server):
    other = open_store()
    other.call("remember", content="Ada drinks tea.", subject="Secret habit")

    def answer():
        server.answer, call = {}, {"names": ["Secret habit"]}
        other.call("forget", **call, confirm=other.call("forget", **call)["confirm"])
        return {"subject": "Secret habit"}

    server.answer = answer

    assert "Secret" not in json.dumps(guided.remember("Ada drinks no tea any more."))
    assert "Secret" not in json.dumps(server.requests[-1])


def test_a_model_that_fails_or_talks_nonsense_loses_no_memory(guided, server):
    failures = [500, b"<html>", b'{"choices": []}', "Sure!", '{"subject": "\\ud800"}']
    nonsense = [{"subject": 7, "caused_by": "x"}, {"subject": "\x00", "follows": [{}, "nobody"]}]
    for i, server.answer in enumerate(failures + nonsense):
        reply = guided.remember(f"Jar {i}")
        assert (reply["inferred"], "notice" in reply) == (None, i < len(failures))

    assert len(guided.texts("jar")) == len(failures + nonsense)


def test_a_model_that_hangs_holds_up_no_other_write_and_loses_no_memory(open_store, server):
    other, release = Mind(open_store()), threading.Event()
    other.remember("Jar 0")
    server.answer = lambda: (other.remember("Jar 1"), release.wait(60), {})[-1]

    reply = Mind(open_store(llm=server.chat, timeout_s=6)).remember("Jar 2")
    release.set()

    assert "nothing was inferred" in reply["notice"]
    assert other.texts(about="jar") == ["Jar 2", "Jar 1", "Jar 0"]


def test_consolidate_adds_a_linked_synthesis_once_and_destroys_nothing(open_store, server):
    mind = Mind(open_store(embedding_model=loaded()))
    names = [mind.add(text) for text in BEES + DUES]
    runner = open_store(embedding_model=loaded(), llm=server.chat).runner

    server.answer = {"synthesis": ""}
    failed = consolidate(runner, "default")
    server.answer = {"synthesis": "Crowding and heat make hives swarm."}
    [made] = consolidate(runner, "default", if_due=5)["syntheses"]
    known_at = mind.notebook.known_at

    assert (failed["syntheses"], len(failed["notices"])) == ([], 1)
    assert made["sources"] == names[:3]
    links = mind.call("get_knowledge", names=[made["name"]])["connections"]
    assert [(c["source"], c["label"]) for c in links] == [(n, "derived_from") for n in names[:3]]
    assert consolidate(runner, "default")["syntheses"] == []
    assert (mind.notebook.known_at, len(server.requests)) == (known_at, 2)
    assert {*mind.texts("swarm dues")} == {*BEES, *DUES, made["content"]}


def test_a_synthesis_is_in_doubt_and_neither_answers_nor_rivals_what_was_told(open_store, server):
    mind, told = Mind(open_store(embedding_model=loaded())), "The beekeeper lives in Aberdeen."
    for text in (*BEES, told):
        mind.add(text)
    server.answer = {"synthesis": "The beekeeper lives in Stockport."}
    runner = open_store(embedding_model=loaded(), llm=server.chat).runner
    [made] = consolidate(runner, "default")["syntheses"]

    truth = mind.call("whats_true", query="Where does the beekeeper live?")

    assert (truth["answer"], truth["ambiguous"]) == (told, False)
    for listed in (truth["also_possible"], mind.call("recall", query="beekeeper")["memories"]):
        assert [m["name"] for m in listed if "in_doubt" in m] == [made["name"]]
        assert "Stockport" not in str([memory.get("later") for memory in listed])
    assert "Stockport" not in str(mind.call("overview")["recent"])


def test_without_models_consolidate_reports_and_waits_until_it_is_due(environment, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with Substrate.open() as store:
        for text in BEES + DUES:
            store.remember(content=text)
        assert not store.consolidate(if_due=6)["ran"]

        report = json.loads(invoke(environment, "consolidate", "--if-due", "5", "--json").stdout)

        assert [contents([d["of"], d["memory"]]) for d in report["duplicates"]] == [DUES]
        assert [contents(cluster) for cluster in report["clusters"]] == [BEES]
        assert not store.consolidate(if_due=1)["ran"]


def test_consolidate_prints_stored_text_harmlessly_and_a_refusal_as_json(environment, plain):
    for text in DUES:
        plain.remember(f"\x1b]0;title\x07{text}")

    printed = invoke(environment, "consolidate").stdout
    refusal = invoke(environment, "consolidate", "--json", "--domain", "absent").stdout

    assert DUES[0] in printed
    assert "\x1b" not in printed
    assert json.loads(refusal)["code"] == "not_found"


@pytest.mark.parametrize(
    ("status", "fix"),
    [
        (401, "--llm-key"),
        (429, "try later"),
        (402, "quota"),
        ((429, b'{"error": {"type": "insufficient_quota", "message": "sesame"}}'), "quota"),
    ],
)
def test_a_key_or_a_login_is_sent_but_neither_logged_nor_quoted(server, caplog, status, fix):
    server.answer = status
    chats = [server.chat, Chat(server.chat.url.replace("//", "//ada:sesame@"), "tiny")]

    for chat in chats:
        with caplog.at_level("DEBUG"), pytest.raises(ChatFailed, match=fix) as raised:
            chat.text([], 60)
        assert "HTTP Request" in caplog.text
        assert "sesame" not in f"{caplog.text} {raised.value} {chat}"

    assert [sent for _, sent, _ in server.requests] == ["Bearer sesame", "Basic YWRhOnNlc2FtZQ=="]


def test_a_key_that_cannot_be_sent_is_refused():
    with pytest.raises(InvalidArgument, match="line break"):
        Chat("http://localhost/v1", "tiny", "ses\name")


def test_half_a_configuration_is_refused():
    with pytest.raises(InvalidArgument, match="--llm-model"):
        Substrate.open(llm_url="http://localhost/v1")
