import io
import sqlite3
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

import cuelens as cl
from cuelens.apps.experiment.store import Store

SHORT = 'based_on = "weather"\nblock = 20\n[experiment]\nblocks = 1\nratings = false\n'


def answer(server, link, trial, response, **options):
    return server.http.post(link + "answer", json={"trial": trial, "response": response, "rt": 500}, **options)


def test_fifty_people_at_once_lose_and_double_nothing_when_the_server_is_killed(server):
    links, acknowledged = [server.start(SHORT).link("p0"), *(server.link(f"p{person}") for person in range(1, 50))], []

    def take_part(person):
        for trial in range(1, 21):
            for _ in range(600):
                try:
                    answer(server, links[person], trial, (person + trial // 3) % 2).raise_for_status()
                    break
                except httpx.TransportError:
                    time.sleep(0.1)
            acknowledged.append((f"p{person}", trial))

    with ThreadPoolExecutor(50) as pool:
        running = pool.map(take_part, range(50))
        while len(acknowledged) < 300:
            time.sleep(0.01)
        server.kill()
        promised = set(acknowledged)
        kept = cl.read(server.database).trials
        server.start()
        list(running)
    assert promised <= set(zip(kept["participant"], kept["trial"])) and len(kept) < 1000
    found = cl.read(server.database).trials
    assert list(zip(found["participant"], found["trial"], found["response"] == "rain")) == [
        (f"p{person}", trial, (person + trial // 3) % 2) for person in range(50) for trial in range(1, 21)
    ]


def test_a_repeated_request_a_second_tab_and_a_used_id_change_nothing(server, run):
    link = server.start().link("p1", "patient")
    first = answer(server, link, 1, 0)
    assert answer(server, link, 1, 0).json() == first.json()
    for stale in (answer(server, link, 1, 1), answer(server, link, 5, 1)):
        assert (stale.status_code, stale.json()["outcome"], stale.json()["step"]["trial"]) == (409, None, 2)
    for used in (["p1", "patient"], ["P1", "patient", 2], ["p1", "control", 2], ["0p1", "patient", 2], ["p2"]):
        with pytest.raises(httpx.HTTPStatusError):
            server.link(*used)
    assert "trials.csv" in zipfile.ZipFile(io.BytesIO(server.http.get(server.page + "download").content)).namelist()
    assert run("export", server.database, "--bids")[0] == 0
    assert cl.read("data").trials[["participant", "group", "trial", "response", "rt"]].to_numpy().tolist() == [
        ["p1", "patient", 1, "sun", 500]
    ]


def test_without_the_secret_or_the_link_nothing_is_read_or_written(server):
    link, http = server.start().link("p1"), server.http
    assert http.get(link + "state").json()["step"]["outcome"] is None
    token, before = link.split("/")[-2], server.database.read_bytes()
    for path in (
        "/",
        "/experimenter/é/",
        f"/experimenter/{token}/sessions",
        "/experimenter/x/download",
        "/session/x/state",
        "/page/..%2Fstore.py",
    ):
        assert http.get(server.root + path).status_code in (403, 404)
    refused = [
        http.post(server.root + "/experimenter/x/sessions", json={"participant": "p2", "group": "", "session": 1}),
        answer(server, server.root + "/session/x/", 1, 0),
        answer(server, link, 1, 0, headers={"Origin": "http://other.example"}),
        http.get(server.page + "sessions", headers={"Host": f"other.example:{server.port}"}),
        http.post(
            link + "answer", content='{"trial": 1, "response": 0, "rt": 1}', headers={"Content-Type": "text/plain"}
        ),
        http.post(link + "answer", json={"trial": 1, "response": 0, "rt": "9" * 10_000}),
        http.post(link + "answer", json=[1]),
        *(answer(server, link, *bad) for bad in [(1, 2), (1, None), (1, True), ("1", 0), (10**30, 0)]),
        http.post(link + "rating", json={"block": 1, "card": 1, "scale": "rt = 1; --", "value": 0.5}),
    ]
    assert [reply.status_code for reply in refused] == [403, 404, 403, 400, 415, 413, *[400] * 7]
    assert server.database.read_bytes() == before and b"127.0.0.1" not in before
    assert "access-control-allow-origin" not in http.get(link + "state").headers


def test_positions_are_fixed_for_a_person_and_balanced_across_people(tmp_path):
    store = Store(tmp_path / "s.sqlite")
    places = [store.state(store.start(f"p{person}"))["positions"] for person in range(4)]
    assert all(sorted(column) == [0, 1, 2, 3] for column in zip(*places))
    assert store.state(store.start("p2", "", 2))["positions"] == places[2]


def test_a_file_is_kept_from_another_task_an_older_cuelens_and_other_programs(tmp_path):
    path = Store(tmp_path / "s.sqlite").path
    with pytest.raises(cl.InputError, match="other settings"):
        Store(path, cl.load_task("ice_cream"))
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(cl.InputError, match="newer cuelens"):
        Store(path)
    path.write_bytes(b"someone's notes")
    with pytest.raises(cl.InputError, match="cannot be used"):
        Store(path)
    assert path.read_bytes() == b"someone's notes"


def test_a_deck_of_single_cards_is_read_back_as_it_was_dealt(tmp_path):
    (tmp_path / "t.toml").write_text('outcomes = ["a", "b"]\n[patterns]\n10 = [1, 4]\n01 = [4, 1]', encoding="utf-8")
    store = Store(tmp_path / "s.sqlite", cl.load_task(tmp_path / "t.toml"))
    cards = store.state(token := store.start("p1"))["step"]["cards"]
    store.answer(token, 1, 0, 400)
    assert store.study().trials[["card1", "card2"]].to_numpy().tolist() == [cards]
