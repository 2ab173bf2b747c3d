"""The pages, in real headless Chromium, and the terminal's ways of inspecting."""

import json
import os
import shlex
import shutil

import pytest
from conftest import cli, unit
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select
from test_docs import blocks
from test_economy import BASE

import drillmaster
from drillmaster.curricula.curriculum import SHIPPED

NASTY = "</script><b>x"
TRIAL = SHIPPED / "thesis" / "trial-2.yaml"


@pytest.fixture(scope="module")
def chromium():
    if not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]
    for flag in [*flags, *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def browser(chromium):
    chromium.set_window_size(1200, 900)
    yield chromium
    assert chromium.get_log("browser") == []
    messages = [
        json.loads(entry["message"])["message"] for entry in chromium.get_log("performance")
    ]
    urls = [
        m["params"]["request"]["url"]
        for m in messages
        if m["method"] == "Network.requestWillBeSent"
    ]
    assert [url for url in urls if not url.startswith(("file:", "data:", "chrome"))] == []


def shown(browser, selector):
    return [e for e in browser.find_elements(By.CSS_SELECTOR, selector) if e.is_displayed()]


def picture(browser):
    return browser.execute_script("return document.querySelector('canvas').toDataURL()")


def test_a_newcomer_finds_when_attack_move_kills_and_replays_it(browser, full_kb, tmp_path):
    drillmaster.write_report(full_kb, tmp_path / "a.html")
    browser.get((tmp_path / "a.html").as_uri())
    Select(browser.find_element(By.NAME, "command")).select_by_visible_text("attack_move")
    Select(browser.find_element(By.NAME, "kind")).select_by_visible_text("fail")
    browser.find_element(By.NAME, "text").send_keys("unit is killed")
    cards = shown(browser, ".event")
    assert 0 < len(cards) < 5
    assert all(words in cards[0].text for words in ("shoots off", "95% interval", "First seen in"))
    assert cards[0].find_elements(By.TAG_NAME, "circle")

    cards[0].find_element(By.TAG_NAME, "button").click()
    start = picture(browser)
    [slider] = shown(browser, "dialog input")
    slider.send_keys(Keys.END)
    last = slider.get_attribute("max")
    assert shown(browser, "dialog output")[0].text == f"frame {last} of {last}"
    assert picture(browser) != start
    shown(browser, "dialog form button")[0].click()

    [link] = [a for a in shown(browser, ".graph a") if "Terran_Firebat" in a.text]
    link.click()
    assert "Terran_Academy" in shown(browser, ".event:target")[0].text
    browser.set_window_size(420, 800)
    assert browser.execute_script("return document.body.scrollWidth <= innerWidth")


def test_users_names_stay_text(browser, tmp_path):
    header, trace = (
        blocks("docs/watching.md", "json")[0].replace('"lamp"}', f'"{NASTY}"}}').splitlines()
    )
    trace = trace.replace('"type":"lamp"', f'"type":"{NASTY}"')
    (tmp_path / "<b>x.jsonl").write_text(f"{header}\n{trace}")
    drillmaster.watch(tmp_path / "<b>x.jsonl", tmp_path / "a.kb")
    drillmaster.write_report(tmp_path / "a.kb", tmp_path / "a.html")
    browser.get((tmp_path / "a.html").as_uri())
    assert "First seen in <b>x.jsonl" in shown(browser, ".event")[0].text
    shown(browser, "[data-replay]")[0].click()
    assert NASTY in shown(browser, ".status")[0].text


def test_the_page_of_a_game_has_its_plan_and_a_timeline_that_seeks(
    browser, full_kb, write_map, tmp_path, address
):
    path = write_map(BASE, "(>= (count Terran_Marine self) 1)")
    [outcome] = drillmaster.play(path, full_kb, report=tmp_path / "a.html", connect=address)
    browser.get((tmp_path / "a.html").as_uri())
    assert len(shown(browser, ".graph rect")) == len(outcome.revisions[0].plan.steps) + 2
    start = picture(browser)
    shown(browser, ".timeline button")[-1].click()
    assert "Terran_Marine" in shown(browser, ".status")[0].text
    assert picture(browser) != start


def test_explain_says_by_how_much(combat_kb, address):
    explanations = drillmaster.explain(TRIAL, combat_kb, "(move 1 700 256)", connect=address)
    likeliest = max(explanations, key=lambda explanation: explanation.chance)
    assert likeliest.event.effects == (("not", ("alive", "?unit")),)
    [check] = likeliest.checks
    assert check.holds
    assert check.margin == pytest.approx(check.value - check.precondition.bound)


def test_forgetting_a_stage_undoes_it(thesis_kb, tmp_path, address):
    kb = shutil.copy(thesis_kb, tmp_path / "a.kb")
    scenario = {
        "size": [500, 500],
        "units": [unit(1, "Bunker", "self", 50, 50)],
        "goal": "(= (x 1) 300)",
    }
    (tmp_path / "c.yaml").write_text(
        json.dumps({"game": "skirmish", "stages": [{"name": NASTY, "scenario": scenario}]})
    )
    lesson = drillmaster.learn(tmp_path / "c.yaml", kb, connect=address)
    assert drillmaster.diff(thesis_kb, kb) == drillmaster.diff(kb, since="test 2") != []
    drillmaster.write_report(kb, tmp_path / "a.html")
    assert NASTY not in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert drillmaster.forget(kb, NASTY) == lesson.executions
    assert drillmaster.load(kb) == drillmaster.load(thesis_kb)
    with pytest.raises(drillmaster.InputError, match="Trial 1"):
        drillmaster.forget(kb, NASTY)


def test_gaps_name_what_is_missing(thesis_kb, tactics_kb):
    assert any(
        gap.startswith("train: it has never been tried") for gap in drillmaster.gaps(thesis_kb)
    )
    assert [
        gap for gap in drillmaster.gaps(tactics_kb) if "never" in gap and "Goliath" not in gap
    ] == []


def test_a_notebook_gets_tables(thesis_kb, address):
    assert "gets to the point" in drillmaster.load(thesis_kb)._repr_html_()
    assert (
        "(attack_move 1 700 256)"
        in drillmaster.plan(TRIAL, thesis_kb, connect=address)._repr_html_()
    )


def test_the_manuals_session(combat_kb, tmp_path):
    shutil.copy(combat_kb, tmp_path / "my.kb")
    shutil.copy(TRIAL, tmp_path / "map.yaml")
    runs = [
        cli(*shlex.split(line)[2:], cwd=tmp_path)
        for line in blocks("docs/inspecting.md", "console")[0].splitlines()
    ]
    assert [(run.returncode, bool(run.stdout)) for run in runs] == [(0, True)] * len(runs)
    assert "----- Event -----" in runs[1].stdout
    assert runs[3].stdout.startswith(("+ ", "- "))
