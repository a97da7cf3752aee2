"""`ask`, with a model whose every reply the test dictates."""

import json
from itertools import pairwise

import jsonschema
import pytest
from ask_support import (
    BUSIEST,
    SENDERS,
    THREE,
    TOP,
    Asker,
    claim,
    plan,
    record_calls,
    step,
    wording,
)
from scripted_model import scripted_model
from typer.testing import CliRunner

from mcp_substrate import InvalidArgument, NotFound, Substrate, Unavailable
from mcp_substrate.ask.grounding import unbacked
from mcp_substrate.cli import app

WHO = "Who called most?"
ANN = claim("s2.rows[0].source", "Ann")
RIGHT = wording("Ann called most, 3 times.", ANN, THREE)
BARE = 's2.rows[0]: source = "Ann", count = 3'


@pytest.fixture
def office(open_store):
    with scripted_model() as server:
        asker = Asker(open_store, server)
        record_calls(asker.notebook, "Ann", "Bo", "Cy")
        yield asker


def calls_of(name):
    return step("s1", "temporal_aggregate", domain="notes", nodes=[name], role="source")


def test_with_a_domain_no_step_reads_another(office):
    office.notebook.begin("vault").create("Plan", "zqmark")
    cypher = plan(step("s1", "read_cypher", query="MATCH (e:Entity) RETURN e.description AS text"))

    report = office.ask(WHO, cypher, BUSIEST, RIGHT, domain="notes")

    assert report["answer"] == RIGHT["text"]
    assert "cannot be a step" in office.told[1]
    assert not any(word in str(office.server.requests) for word in ("zqmark", "vault"))


def test_an_answer_comes_with_its_receipt_and_writes_nothing(office):
    known_at = office.notebook.known_at

    report = office.ask(WHO, f"Sure!\n```json\n{json.dumps(BUSIEST['steps'])}\n```", RIGHT)

    assert (report["answer"], report["worded_by"]) == (RIGHT["text"], "model")
    assert (report["claims"], report["steps"]) == (RIGHT["claims"], BUSIEST["steps"])
    assert report["known_at"] == office.notebook.known_at == known_at
    assert report["digest"] == office.substrate.run_plan(report["steps"])["digest"]
    [domain] = office.task["domains"]
    assert (domain["connection_labels"], domain["connection_properties"]) == (
        ["calls"],
        ["minutes"],
    )
    assert "Ann" not in office.told[0]
    schema = office.server.requests[-1][2]["response_format"]["json_schema"]["schema"]
    jsonschema.validate(RIGHT, schema)
    assert "{}" not in json.dumps(schema), "llama.cpp would allow only an object there"


def test_a_plan_is_repaired_from_what_the_model_is_told(office):
    misspelt = step("s2", "compute", fn="sum", input={"from": "s1.rows"}, field="cuont")
    writing = step("s1", "remember", content="Bo called most.")

    report = office.ask(
        WHO, "Let me think.", plan(SENDERS, misspelt), plan(writing), BUSIEST, RIGHT
    )

    assert (report["answer"], report["refusals"]) == (RIGHT["text"], 3)
    assert "not one JSON object" in office.told[1]
    assert "Did you mean `count`?" in office.told[2]
    assert "cannot be a step" in office.told[3]


def test_there_is_no_fourth_repair_and_no_answer_without_a_plan(office):
    nonsense = [{"answer": "Bo"}, {"steps": [7]}, {"steps": "x"}, '{"steps": [' * 5000]

    report = office.ask(WHO, *nonsense, BUSIEST, RIGHT)

    assert (report["answer"], report["claims"], len(office.told)) == (None, [], 4)
    assert "None of 4 plans worked" in report["notices"][0]
    assert office.ask("Will it rain?", plan())["answer"] is None
    assert len(office.told) == 1


def test_a_name_must_come_from_the_question_or_an_earlier_step(office):
    only = {"input": {"from": "s1.rows"}, "field": "source", "cmp": "eq", "value": "Ann"}
    counting = "MATCH (e:Entity {{name: {}}}) RETURN count(e) AS n"
    guesses = [
        plan(calls_of("Ann")),
        plan(step("s1", "temporal_overlaps", domain="notes", a={"source": "Ann"})),
        plan(SENDERS, step("s2", "compute", fn="filter", **only)),
        plan(step("s1", "read_cypher", query=counting.format("'Ann'"))),
        plan(step("s1", "read_cypher", query=counting.format("$n"), params={"n": "Ann"})),
    ]
    for guess in guesses:
        assert office.ask("Who called Anna most?", guess, plan())["answer"] is None
        assert "The question does not name 'Ann'" in office.told[1]
        assert office.ask("How often did ann call?", guess, 500)["refusals"] == 0

    whom = step("s3", "get_knowledge", names={"from": "s2.rows[*].source"}, hops=0)
    assert 'name = "Ann"' in office.ask(WHO, plan(SENDERS, TOP, whom), 500)["answer"]


def test_a_plan_that_proves_nothing_is_sent_back(office):
    echo = step("s1", "compute", fn="sum", input=[40, 2])
    first = step("s1", "temporal_aggregate", domain="notes", group_by=["source"], limit=1)
    total = step("s2", "compute", fn="sum", input={"from": "s1.rows"}, field="count")

    assert office.ask(WHO, plan(echo), plan(first, total), plan())["answer"] is None

    assert "no evidence" in office.told[1]
    assert "only the first 1 of 2" in office.told[2]


def test_a_plan_that_ignores_the_questions_name_or_time_is_sent_back(office):
    everything = plan(step("s1", "temporal_aggregate", domain="notes"))
    for question, ignored in [("Calls by Bo?", "'Bo'"), ("Calls in May 2025?", "a certain time")]:
        assert office.ask(question, everything, plan())["answer"] is None
        assert f"is about {ignored}" in office.told[1]

    assert office.ask("Calls by Bo?", plan(SENDERS), 500)["refusals"] == 0
    assert office.ask("Calls by Bo?", plan(SENDERS, TOP), plan())["answer"] is None


def test_a_superlative_needs_a_plan_that_ranks(office):
    second = claim("s1.rows[1].source", "Bo"), claim("s1.rows[1].count", 1)
    drafts = wording("Bo called most, 1 time.", *second), wording("Bo made 1 call.", *second)

    assert office.ask(WHO, plan(SENDERS), *drafts)["answer"] == "Bo made 1 call."
    assert "ranks nothing, so leave out 'most'" in office.told[2]


def test_an_answer_must_say_more_than_the_question(office):
    drafts = wording("The calls were made.", THREE), wording("Yes, calls were made.", THREE)
    choice = wording("Ann called most.", ANN)

    assert office.ask("Were calls made?", BUSIEST, *drafts)["answer"] == drafts[1]["text"]
    assert "only repeats the question" in office.told[2]
    assert office.ask("Who called most, Ann or Bo?", BUSIEST, choice)["worded_by"] == "model"


def test_the_prompts_examples_fit_the_schema_and_run(office):
    office.notebook.create_all("Ida")
    office.notebook.connect("Ida", "INFORMING", "Bo", at="2021-05-05")
    office.ask(WHO, plan(), domain="notes")
    [(_, _, request)] = office.server.requests
    lines = request["messages"][0]["content"].splitlines()
    examples = [(a, json.loads(b)) for a, b in pairwise(lines) if b.startswith('{"steps": [{')]

    assert len(examples) > 3
    for question, example in examples:
        jsonschema.validate(example, request["response_format"]["json_schema"]["schema"])
        assert office.ask(question, example, 500, domain="notes")["refusals"] == 0


def test_nothing_unsupported_reaches_the_user(office):
    lies = {
        "97": wording("Ann called 97 times.", ANN, claim("s2.rows[0].count", 97)),
        "Cy": wording("Cy called most, 3 times.", THREE),
        "Bo": wording("B\u200bo called most, 3 times.", THREE),
        "Zed": wording("Zed called most, 3 times.", THREE),
        "eight": wording("Ann called eight times.", ANN),
        "million": wording("Ann called 3 million times.", ANN, THREE),
        "s9": wording("Ann called most.", ANN, claim("s9.total", 3)),
        "at least one claim": wording("Nobody called."),
    }
    for word, lie in lies.items():
        report = office.ask(WHO, BUSIEST, lie, 500)

        assert word in office.told[2]
        assert (report["answer"], report["worded_by"]) == (BARE, "plan")
        assert report["claims"] == [ANN, THREE]


def test_a_noun_before_a_numbered_name_is_not_taken_for_a_name():
    claims = [claim("s2.rows[0].source", "1810"), THREE]

    assert unbacked("Trader 1810 called 3 times.", [], WHO, [], claims) == []
    assert unbacked("1810 called Zed 3 times.", [], WHO, [], claims) == ["Zed"]


def test_a_wording_is_repaired_three_times_at_most(office):
    wrong = [wording(f"Ann called {n} times.", claim("s2.rows[0].count", n)) for n in range(4, 8)]

    assert office.ask(WHO, BUSIEST, *wrong[:3], RIGHT)["answer"] == RIGHT["text"]
    assert "is refuted. It is 3." in office.told[2]
    assert office.ask(WHO, BUSIEST, *wrong, RIGHT)["answer"] == BARE


def test_a_model_that_repeats_a_refused_draft_is_not_asked_again(office):
    report = office.ask(WHO, {"steps": [7]}, {"steps": [7]}, BUSIEST, RIGHT)

    assert (report["answer"], len(office.told)) == (None, 2)


def test_a_total_is_offered_before_a_long_lists_rows(office):
    office.notebook.create_all(*(f"Thing {n}" for n in range(20)))

    office.ask("How many?", plan(step("s1", "get_domain_state", domain="notes")), 500)

    offered = json.loads(office.told[1])["true_claims"]
    assert offered[0]["from"] == "s1.total"


def test_the_question_may_be_repeated_but_is_no_evidence(office):
    three = claim("s1.rows[0].count", 3)
    march = calls_of("Ann")
    march["arguments"] |= {"start": "2025-03", "end": "2025-04"}
    fair = wording("In March 2025, Ann made 3 calls.", three)

    assert office.ask("Calls by Ann in March 2025?", plan(march), fair)["answer"] == fair["text"]
    march["arguments"]["start"], since = "2025-02-28T06:15", "since 2025-02-28 06:15 UTC"
    timed = wording(f"Ann made 3 calls {since}.", three)
    assert office.ask(f"Calls by Ann {since}?", plan(march), timed)["answer"] == timed["text"]
    for question, text in [("Did Ann call 9 times?", "Yes, 9."), ("Ann or Bo?", "Bo made 3.")]:
        assert office.ask(question, plan(march), wording(text, three), 500)["worded_by"] == "plan"


def test_what_a_claimed_memory_says_may_be_put_in_other_words(office):
    office.substrate.remember("Dues in Leeds are 30 euros a year.", subject="Dues", domain="notes")
    truth = plan(step("s1", "whats_true", subject="dues"))
    said = claim("s1.answer", "Dues in Leeds are 30 euros a year.")
    drafts = wording("Leeds asks 40 euros.", said), wording("Leeds asks 30 euros.", said)

    report = office.ask("What are the dues?", truth, *drafts, domain="notes")

    assert (report["answer"], report["refusals"]) == ("Leeds asks 30 euros.", 1)


def test_claims_are_judged_at_the_plans_commit(office):
    def late_wording():
        office.notebook.connect("Ann", "INFORMING", "Cy", at="2025-04-01")
        return RIGHT

    report = office.ask(WHO, BUSIEST, late_wording)

    assert report["answer"] == RIGHT["text"]
    later = office.substrate.check_freshness(report["steps"], known_at=report["known_at"])
    assert later["verdict"] == "STALE"


def test_a_domain_that_is_given_is_the_only_one_described_and_read(office):
    office.substrate.remember("Four digits.", domain="safe")
    prying = plan(step("s1", "get_domain_state", domain="safe"))
    bare = step("s1", "temporal_aggregate", group_by=["source"])

    report = office.ask(WHO, prying, plan(bare, TOP), RIGHT, domain="notes")

    assert (report["steps"], report["refusals"]) == (BUSIEST["steps"], 1)
    assert [domain["name"] for domain in office.task["domains"]] == ["notes"]


def test_a_small_reply_limit_hides_no_verdict_and_read_only_is_enough(office, open_store):
    runner = open_store(llm=office.server.chat, max_chars=2000, read_only=True).runner
    office.script(BUSIEST, wording("Ann called 97 times.", *[ANN] * 100))

    assert Substrate(runner).ask(WHO)["answer"] == BARE


def test_what_cannot_work_is_refused_before_the_model_is_asked(office, open_store, tmp_path):
    with pytest.raises(InvalidArgument, match="--llm-url"):
        Substrate(open_store().runner).ask(WHO)
    with pytest.raises(InvalidArgument, match="folder that exists"):
        office.ask(WHO, BUSIEST, html=tmp_path / "absent" / "trace.html")
    with pytest.raises(InvalidArgument, match="Give a question"):
        office.ask("  ", BUSIEST)
    with pytest.raises(NotFound, match="notes"):
        office.ask(WHO, BUSIEST, domain="nots")
    assert office.told == []
    with pytest.raises(Unavailable, match="HTTP 401"):
        office.ask(WHO, 401)


def test_a_completion_is_read_in_each_form_that_servers_give_it():
    def said(ending="stop", **message):
        choice = {"message": message, "finish_reason": ending}
        server.answer = json.dumps({"choices": [choice]}).encode()
        return server.chat.text([], None)

    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Yes."}]
    with scripted_model() as server:
        for content in ("<think>{}</think>Yes.", "{}</think>\n\nYes.", parts):
            assert said(content=content) == "Yes."
        mention = '{"text": "It ends with </think> tags."}'
        assert said(content=mention) == mention
        assert said(content=None) == ""
        with pytest.raises(Unavailable, match="cut off"):
            said("length", content='{"steps": [')
        with pytest.raises(Unavailable, match="declined"):
            said(content=None, refusal="No.")


def test_the_command_prints_the_answer_and_fails_without_one(environment, office, tmp_path):
    model = ["--llm-url", office.server.chat.url, "--llm-model", "tiny"]

    def run(*flags):
        return CliRunner().invoke(app, ["ask", WHO, *model, *flags], env=environment)

    office.script(BUSIEST, RIGHT)
    answered = run()
    office.script("No idea.")
    failed = run("--json", "--html", str(tmp_path / "trace.html"))

    assert (answered.exit_code, answered.stdout.splitlines()[0]) == (0, RIGHT["text"])
    assert "s2.rows[0].count = 3" in answered.stdout
    assert (failed.exit_code, json.loads(failed.stdout)["answer"]) == (1, None)
    assert "No idea." in (tmp_path / "trace.html").read_text("utf-8")
