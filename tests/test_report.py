"""The pages, in real headless Chromium, and the terminal's ways of inspecting."""

import json
import os
import re
import shutil
from itertools import pairwise
from urllib.request import urlopen

import pytest
from conftest import unit
from manual import blocks
from msgspec.structs import replace
from PIL import Image, ImageColor
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait
from test_economy import BASE

import drillmaster
from drillmaster.agent_bridge.games.minigrid.game import MiniGrid
from drillmaster.curricula.curriculum import SHIPPED
from drillmaster.files.kinds import GIF
from drillmaster.files.outputs import Outputs
from drillmaster.kb.events import Event, Knowledge, Precondition
from drillmaster.kb.schema import HEADINGS
from drillmaster.render import as_text
from drillmaster.render.differences import differences
from drillmaster.render.report.looks import OURS
from drillmaster.render.report.reel import FOG
from drillmaster.results import Difference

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


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())"
    return browser.execute_script(script, selector)


def crossings(browser):
    """The boxes that an arrow runs through, or that their text sticks out of."""
    return browser.execute_script("""
    return [...document.querySelectorAll(".graph")].flatMap((graph) => {
      const points = [...graph.querySelectorAll(".arrow")].flatMap((path) =>
        Array.from({ length: 60 }, (_, at) =>
          path.getPointAtLength((path.getTotalLength() * at) / 59).matrixTransform(path.getScreenCTM())));
      return [...graph.querySelectorAll("a")].filter((box) => {
        const { left, right, top, bottom } = box.querySelector("rect").getBoundingClientRect();
        const inside = ({ x, y }) => x > left + 2 && x < right - 2 && y > top + 2 && y < bottom - 2;
        return points.some(inside) || box.getBoundingClientRect().right > right + 2;
      }).map((box) => box.textContent);
    })""")


def pixel(browser, x, y, side):
    """The colour in the middle of a cell, on a map of so many cells across."""
    with urlopen(picture(browser)) as data, Image.open(data) as image:
        return image.getpixel([int((cell + 0.5) * image.width / side) for cell in (x, y)])[:3]


@pytest.fixture(scope="module")
def full_page(full_kb, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "full.html"
    drillmaster.write_report(full_kb, path)
    return path.as_uri()


def test_a_newcomer_finds_when_attack_move_kills_and_replays_it(browser, full_page):
    browser.get(full_page)
    Select(browser.find_element(By.NAME, "command")).select_by_visible_text("attack_move")
    Select(browser.find_element(By.NAME, "kind")).select_by_visible_text("fail")
    browser.find_element(By.NAME, "text").send_keys("unit is killed")
    cards = shown(browser, ".event")
    assert 0 < len(cards) < 5
    cards[0].find_element(By.TAG_NAME, "summary").click()
    assert all(
        words in cards[0].text for words in ("laws of a fight", "95% interval", "First seen in")
    )
    assert cards[0].find_elements(By.TAG_NAME, "circle")

    cards[0].find_element(By.TAG_NAME, "button").click()
    start = picture(browser)
    [slider] = shown(browser, "dialog [type=range]")
    slider.send_keys(Keys.END)
    last = slider.get_attribute("max")
    assert shown(browser, "dialog output")[0].text == f"frame {last} of {last}"
    assert picture(browser) != start
    shown(browser, "dialog form button")[0].click()

    [link] = [a for a in shown(browser, ".graph .box") if "Terran_Firebat" in a.text]
    link.find_element(By.TAG_NAME, "text").click()
    assert "Terran_Academy" in shown(browser, ".event:target")[0].text
    browser.set_window_size(420, 800)
    assert browser.execute_script("return document.body.scrollWidth <= innerWidth")


def test_the_page_has_the_banks_counts_short_sentences_and_clear_arrows(
    browser, full_kb, full_page
):
    browser.get(full_page)
    events = drillmaster.load(full_kb).events
    counts = [re.findall(r"\d+", count.replace(",", "")) for count in texts(browser, ".count")]
    assert counts == [[str(event.matched), str(event.tried)] for event in events]
    assert max(len(sentence.split()) - 1 for sentence in texts(browser, ".sentence")) <= 30
    assert "Terran_Marine 4 128 128 15 attacks" in {r.text for r in shown(browser, ".numbers tr")}
    assert len(shown(browser, ".arrow")) > 20
    assert crossings(browser) == []


def test_the_stages_are_those_of_diff(browser, full_kb, full_page):
    browser.get(full_page)
    chapters = browser.find_elements(By.CLASS_NAME, "chapter")
    assert len(chapters) > 5
    for chapter in chapters[1:3] + chapters[-1:]:
        since, until = (chapter.get_attribute(f"data-{name}") for name in ("since", "until"))
        lines = as_text.difference_lines(drillmaster.diff(full_kb, since=since, until=until))
        listed = [
            e.get_attribute("textContent") for e in chapter.find_elements(By.TAG_NAME, "code")
        ]
        assert sorted(listed) == sorted(line[2:] for line in lines if line.startswith(("+", "-")))


def test_filters_outlast_back_and_a_reload_and_search_what_an_event_says(browser, full_page):
    def commands():
        return {event.get_attribute("data-command") for event in shown(browser, ".event")}

    browser.get(full_page)
    browser.find_element(By.NAME, "text").send_keys("attack")
    assert commands() == {"attack", "attack_move"}
    shown(browser, ".graph .box text")[0].click()
    assert shown(browser, ".event:target")
    for way in (browser.back, browser.refresh):
        way()
        assert commands() == {"attack", "attack_move"}
        assert browser.find_element(By.NAME, "text").get_attribute("value") == "attack"
    browser.find_element(By.NAME, "text").send_keys(Keys.BACKSPACE * 6, "fail")
    assert commands() == set()


def test_a_late_failure_comes_first_with_its_cause_and_its_dead_are_gone(
    browser, combat_kb, write_map, tmp_path, address
):
    marine = unit(1, "Marine", "self", 100, 100)
    easy = [write_map([marine], "(= (x 1) 130)", f"{n}.yaml") for n in range(21)]
    doomed = [marine, *(unit(2 + n, "Zealot", "enemy", 160, 60 + 30 * n) for n in range(4))]
    lost = write_map(doomed, "(= (x 1) 900)", "lost.yaml", opponent="closest")
    drillmaster.play([*easy, lost], combat_kb, report=tmp_path / "a.html", connect=address, jobs=1)
    browser.get((tmp_path / "a.html").as_uri())
    _, first, *others = texts(browser, ".maps tr")
    assert len(others) == 21
    for words in (
        "lost.yaml",
        "lost, goal not",
        "units were destroyed",
        "(= (x 1) 900)",
        "closest",
    ):
        assert words in first
    assert "lost.yaml" in texts(browser, ".game h2")[0]
    standing = "const reel = reels['map-0']; return [...sceneAt(reel, arguments[0]).marks.keys()]"
    assert "1" in browser.execute_script(standing, 0)
    assert "1" not in browser.execute_script(standing, 10**6)


def walking():
    """MiniGrid's right turn and step."""
    ahead = ("terrain", ("ahead_x", "self"), ("ahead_y", "self"))
    facing, ways = ("facing", "self"), [*HEADINGS, "north"]
    turns = [("when", ("=", facing, a), ("=", facing, b)) for a, b in pairwise(ways)]
    step = [("=", (axis, "self"), (f"ahead_{axis}", "self")) for axis in "xy"]
    step.append(("when", ("=", ahead, "goal"), ("rewarded", "self")))
    free = (Precondition(ahead, "not in", ("wall",)),)
    events = (Event("right", True, 1, (), turns), Event("forward", True, 1, free, step))
    return Knowledge(MiniGrid.schema, events, dict.fromkeys(MiniGrid.schema.command, 9))


def test_a_grid_is_drawn_as_it_is_seen_on_the_page_and_in_a_gif(browser, tmp_path):
    page, gif, map = (tmp_path / name for name in ("a.html", "a.gif", "map.yaml"))
    kb = walking()
    map.write_text("{game: minigrid, level: MiniGrid-Empty-16x16-v0, fog: true, goal: (won)}")
    [outcome] = drillmaster.play(map, kb, report=page, gif=gif, jobs=1)
    assert outcome.achieved
    browser.get(page.as_uri())
    fog, player = ImageColor.getrgb(FOG), ImageColor.getrgb(OURS)
    assert (pixel(browser, 1, 1, 16), pixel(browser, 14, 14, 16)) == (player, fog)
    shown(browser, "[type=range]")[0].send_keys(Keys.END)
    assert pixel(browser, 14, 14, 16) == player
    assert {"wall", "goal", "self"} <= set(texts(browser, ".legend li"))
    assert len(outcome.revisions) - 1 == len(texts(browser, ".repair > p:first-of-type")) > 0
    with Image.open(gif) as animation:
        assert animation.n_frames == outcome.frames + 1
        animation.seek(outcome.frames)
        assert animation.convert("RGB").getpixel((478, 478)) == pytest.approx(player, abs=12)
    Outputs({GIF: gif}, [])  # its own output may be replaced, but not the user's
    Image.new("RGB", (1, 1)).save(gif)
    with pytest.raises(drillmaster.InputError, match="not a GIF as Drillmaster wrote it"):
        drillmaster.play(map, kb, gif=gif)


def test_a_game_without_a_map_gets_a_table_of_changes(browser, tmp_path):
    domain, problem, kb, page = (tmp_path / name for name in ("d.pddl", "p.pddl", "a.kb", "a.html"))
    domain.write_text("""(define (domain hand) (:predicates (empty) (held ?a))
      (:action take :parameters (?a) :precondition (empty) :effect (and (held ?a) (not (empty))))
      (:action put :parameters (?a) :precondition (held ?a) :effect (and (empty) (not (held ?a)))))""")
    problem.write_text(
        "(define (problem p) (:domain hand) (:objects a b) (:init (held a)) (:goal (held b)))"
    )
    drillmaster.explore([problem], kb, budget=12, simulate=domain)
    drillmaster.write_report(kb, page)
    browser.get(page.as_uri())
    assert "(empty) holds" in texts(browser, ".graph .label")
    drillmaster.play(problem, kb, simulate=domain, report=page)
    browser.get(page.as_uri())
    rows = {row.text for row in shown(browser, ".changes tbody tr")}
    assert {"1 (empty) false true", "2 (empty) true false", "2 (held b) false true"} < rows
    Select(shown(browser, ".speed")[0]).select_by_value("16")
    shown(browser, ".play")[0].click()
    WebDriverWait(browser, 5, 0.05).until(lambda _: texts(browser, "output") == ["frame 2 of 2"])
    with pytest.raises(drillmaster.InputError, match="no map"):
        drillmaster.play(problem, kb, simulate=domain, gif=tmp_path / "a.gif")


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
    shown(browser, ".start summary")[0].click()
    assert NASTY in shown(browser, ".start")[0].text


def test_the_page_of_a_game_has_its_plan_and_a_timeline_that_seeks(
    browser, full_kb, write_map, tmp_path, address
):
    path = write_map(BASE, "(>= (count Terran_Marine self) 1)")
    [outcome] = drillmaster.play(path, full_kb, report=tmp_path / "a.html", connect=address)
    browser.get((tmp_path / "a.html").as_uri())
    assert len(shown(browser, ".graph .box")) == len(outcome.revisions[0].plan.steps) + 1
    assert crossings(browser) == []
    [barracks] = [id for id, e in outcome.after.items() if e.get("type") == "Terran_Barracks"]
    [step] = [s for s in outcome.revisions[0].plan.steps if "Terran_Barracks" in s.command]
    assert f"{barracks} = {step.made} Terran_Barracks" in texts(browser, ".lane")
    start = picture(browser)
    shown(browser, ".timeline button")[-1].click()
    assert "Terran_Marine" in shown(browser, ".status")[0].text
    assert picture(browser) != start
    browser.set_window_size(500, 900)
    assert not browser.execute_script("""
    return [...document.querySelectorAll(".words span")].filter((word) => {
      const [own, bar] = [word, word.parentNode].map((each) => each.getBoundingClientRect());
      return own.top < bar.bottom - 1 && own.right > bar.right + 1;
    }).length + Math.max(0, document.documentElement.scrollWidth - innerWidth)""")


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


def test_a_rule_that_gains_an_effect_is_changed_and_not_both_new_and_dropped():
    before = walking()
    turn, step = before.events
    longer = replace(step, effects=(*step.effects, ("over", "self")))
    after = replace(before, events=(longer,))
    assert differences(before, after) == [Difference(step, longer), Difference(turn, None)]


def test_gaps_name_what_is_missing(thesis_kb, tactics_kb):
    assert any(
        gap.startswith("train: it has never been tried") for gap in drillmaster.gaps(thesis_kb)
    )
    assert [
        gap for gap in drillmaster.gaps(tactics_kb) if "never" in gap and "Goliath" not in gap
    ] == []


def test_a_notebook_gets_tables(thesis_kb, address):
    manager = pytest.importorskip("jupyter_client.manager")
    kb, shown = repr(str(thesis_kb)), []
    with manager.run_kernel() as kernel:
        for cell in (f"load({kb})", f"plan({str(TRIAL)!r}, {kb}, connect={address!r})"):
            source = f"import drillmaster; drillmaster.{cell}"
            kernel.execute_interactive(source, output_hook=shown.append, timeout=120)
    results = [each["content"] for each in shown if each["msg_type"] == "execute_result"]
    knowledge, plan = (result["data"]["text/html"] for result in results)
    assert "gets to the point" in knowledge
    assert "(attack_move 1 700 256)" in plan
