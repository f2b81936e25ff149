"""The viewer as a user sees it, in headless Chromium."""

import re
import shutil
from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect

from bnfarm.formats.networks import read_network, write_network
from bnfarm.model.network import Network, Node
from bnfarm_cli.viewer.document import Document
from tests.browser_support import box, viewer_in_thread
from tests.support import ASIA, joint_table


@pytest.fixture
def view(page):
    with ExitStack() as viewers:

        def open_page(source=None, output=None, reference=None):
            document = Document(source, output)
            page.goto(viewers.enter_context(viewer_in_thread(document, reference)))
            expect(page.locator("#size")).to_contain_text("variable")
            return document

        yield open_page


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def type_into(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def observe(page, name, state):
    box(page, name).locator(".state", has_text=state).click()


def joint_given(network, **evidence):
    joint = joint_table(network)
    for name, state in evidence.items():
        others = [index for index, label in enumerate(network.states(name)) if label != state]
        np.moveaxis(joint, network.index(name), 0)[others] = 0
    return joint / joint.sum()


def test_evidence_updates_every_bar_and_the_explanations(page, view):
    asia = view(ASIA).network
    observe(page, "xray", "yes")
    observe(page, "smoke", "no")
    expect(page.locator("#findings .chip")).to_have_count(2)
    joint = joint_given(asia, xray="yes", smoke="no")
    marginals = [np.moveaxis(joint, v, 0).reshape(2, -1).sum(axis=1) for v in range(joint.ndim)]
    shown = [float(text.strip("%")) for text in page.locator(".value").all_text_contents()]
    assert shown == pytest.approx(100 * np.concatenate(marginals), abs=0.051)
    lengths = page.locator(".bar").evaluate_all(
        "all => all.map(bar => bar.transform.baseVal[0].matrix.a)"
    )
    assert lengths == pytest.approx(np.concatenate(marginals), abs=1e-3)

    for name in ("lung", "tub"):
        box(page, name).locator(".name").click(modifiers=["Shift"])
    pair = np.moveaxis(joint, asia.indices(["lung", "tub"]), [0, 1]).reshape(4, -1).sum(axis=1)
    expected = [f"{p:#.3g}" for p in sorted(pair, reverse=True)]
    expect(page.locator("#explanations li b")).to_have_text(expected)
    expect(page.locator("#explanations")).to_contain_text("Proved")


def test_impossible_evidence_is_refused_in_place(page, view):
    view(ASIA)
    observe(page, "lung", "yes")
    expect(page.locator("#findings .chip")).to_have_count(1)
    before = page.locator(".value").all_text_contents()
    observe(page, "either", "no")
    expect(page.locator("#evidence-problem")).to_contain_text("impossible")
    assert page.locator(".value").all_text_contents() == before
    observe(page, "lung", "yes")
    expect(page.locator("#evidence-problem")).to_be_hidden()
    expect(page.locator("#findings .chip")).to_have_count(0)


def test_a_network_too_wide_for_exact_inference_gets_estimates(page, view, tmp_path):
    states, even = list("abcdefghijkl"), np.full(12, 1 / 12)
    roots = [Node(f"R{index}", states, even) for index in range(11)]
    pairs = [
        (first.name, second.name) for first in roots for second in roots if first.name < second.name
    ]
    # A table that ignored its parents would be simplified away.
    rows = [[0.2, 0.8] if (one + two) % 2 else [0.4, 0.6] for one, two in np.ndindex(12, 12)]
    leaves = [Node("".join(two), ["on", "off"], rows, two) for two in pairs]
    # The last of these descends from every pair, so the network cannot be taken in parts.
    joins = leaves[:1]
    for leaf in leaves[1:]:
        parents = [joins[-1].name, leaf.name]
        table = [[on, 1 - on] for on in (0.9, 0.6, 0.4, 0.1)]
        joins.append(Node(f"J{leaf.name}", ["on", "off"], table, parents))
    write_network(Network(roots + leaves + joins[1:]), tmp_path / "wide.bif")
    view(tmp_path / "wide.bif")
    expect(page.locator("#estimated")).to_contain_text("too wide")
    shown = box(page, "R0R1").locator(".value").first.text_content()
    assert float(shown.strip("%")) == pytest.approx(30, abs=1.5)


def test_a_network_is_built_from_nothing_and_saved(page, view, tmp_path):
    view(output=tmp_path / "new.bif")
    expect(page.locator("#empty")).to_be_visible()
    for count, name in enumerate(("Rain", "Lawn"), 1):
        press(page, "Add variable")
        expect(page.get_by_label("Name of the variable")).to_have_value(f"Variable{count}")
        type_into(page, "Name of the variable", name)
    type_into(page, "Name of state 1", "wet")
    # A click on a button straight after typing does both.
    page.get_by_label("Name of state 2").fill("dry")
    press(page, "Add state")
    type_into(page, "Name of state 3", "icy")
    press(page, "Add parent")
    expect(page.locator(".arc")).to_have_count(1)

    press(page, "Edit table")
    type_into(page, "wet given yes", "0,9")
    expect(page.locator("#table-problem")).to_contain_text("sums to 1.4")
    expect(page.locator("tr.refused th")).to_have_text("yes")
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    type_into(page, "dry given yes", "10%")
    expect(page.locator("#table-dialog")).to_be_hidden()
    expect(box(page, "Lawn").locator(".value")).to_have_text(["70.0%", "30.0%", "0%"])

    press(page, "Add child")
    expect(page.locator("#variable .problem")).to_contain_text("cycle")
    press(page, "Remove variable")
    expect(page.locator(".node")).to_have_count(1)
    press(page, "Undo")
    expect(page.locator(".node")).to_have_count(2)
    expect(page.locator("#saved")).to_have_text("Unsaved changes")
    press(page, "Save")
    expect(page.locator("#saved")).to_be_empty()

    rain = Node("Rain", ["yes", "no"], [0.5, 0.5])
    lawn = Node("Lawn", ["wet", "dry", "icy"], [[0.9, 0.1, 0], [0.5, 0.5, 0]], ["Rain"])
    assert read_network(tmp_path / "new.bif") == Network([rain, lawn])

    page.get_by_label("Format of the download").select_option("xdsl")
    with page.expect_download() as started:
        press(page, "Download")
    assert [path.name for path in tmp_path.iterdir()] == ["new.bif"]
    started.value.save_as(tmp_path / started.value.suggested_filename)
    assert read_network(tmp_path / "new.xdsl") == Network([rain, lawn])


def test_a_long_table_is_edited_across_its_pages(page, view, tmp_path):
    parents = [Node(name, list(map(str, range(20))), [0.05] * 20) for name in "AB"]
    child = Node("C", ["on", "off"], [[0.5, 0.5]] * 400, ["A", "B"])
    write_network(Network([*parents, child]), tmp_path / "long.bif")
    document = view(tmp_path / "long.bif")
    box(page, "C").locator(".name").click()
    press(page, "Edit table")
    page.get_by_label("on given 0, 1", exact=True).fill("1")
    press(page, "Next")
    page.get_by_label("on given 19, 2", exact=True).fill("0.25")
    type_into(page, "off given 19, 2", "0.75")
    expect(page.locator("tr.refused th")).to_have_text(["0", "1"])
    type_into(page, "off given 0, 1", "0")
    expect(page.locator("#table-dialog")).to_be_hidden()
    table = document.network.table("C")
    assert (table[0, 1, 0], table[19, 2, 0], (table != 0.5).sum()) == (1, 0.25, 4)


def test_a_variable_named_script_stays_text(page, view, tmp_path):
    name, state = "<script>window.ran=1</script>", "<img src=x onerror=window.ran=1>"
    nodes = [Node(name, [state, "b"], [0.6, 0.4]), Node("__proto__", ["x", "y"], [0.5, 0.5])]
    write_network(Network(nodes), tmp_path / "<b>.bif")
    view(tmp_path / "<b>.bif")
    observe(page, "__proto__", "x")
    expect(page.locator("#findings")).to_contain_text("__proto__ = x")
    page.get_by_label("Find a variable").fill("<scr")
    press(page, name)
    page.get_by_label("Explain", exact=True).check()
    expect(page.locator("#explanations li").first).to_contain_text(f"{name} = {state}")
    press(page, "Edit table")
    expect(page.locator("#table-title")).to_have_text(f"P({name})")
    expect(page.locator("h1")).to_have_text("<b>.bif")
    assert page.locator("body script, main img, dialog img").count() == 0
    assert page.evaluate("window.ran") is None


def test_the_keyboard_alone_observes_renames_and_undoes(page, view):
    view(ASIA)
    page.keyboard.press("/")
    page.keyboard.type("SMO")
    expect(page.locator(".node:not(.faded)")).to_have_count(1)
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#findings")).to_contain_text("smoke = yes")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("daily\n")
    expect(page.locator("#findings")).to_contain_text("smoke = daily")
    page.keyboard.press("Control+z")
    expect(page.locator("#findings")).to_contain_text("smoke = yes")


def test_dragging_pans_without_observing_and_the_wheel_zooms(page, view):
    view(ASIA)
    state = box(page, "lung").locator(".state").first
    before = state.bounding_box()
    page.mouse.move(before["x"] + 5, before["y"] + 5)
    page.mouse.down()
    page.mouse.move(before["x"] + 105, before["y"] + 5, steps=4)
    page.mouse.up()
    assert state.bounding_box()["x"] == pytest.approx(before["x"] + 100, abs=1)
    page.mouse.wheel(0, -300)
    page.wait_for_function(
        "() => new DOMMatrix(document.querySelector('.sheet').style.transform).a > 2"
    )
    press(page, "Fit the whole network")
    observe(page, "smoke", "no")
    expect(page.locator("#findings .chip")).to_have_text([re.compile("smoke = no")])


def test_the_reference_follows_the_edits(page, view):
    view(ASIA, reference=read_network(ASIA))
    box(page, "lung").locator(".name").click()
    press(page, "Remove parent smoke")
    expect(page.locator(".arc.missing title")).to_have_text("smoke → lung, missing")
    page.get_by_label("New child").select_option(label="smoke")
    press(page, "Add child")
    turned = "lung → smoke, reversed, could point either way"
    expect(page.locator(".arc.reversed title")).to_have_text(turned)
    press(page, "Add variable")
    expect(page.locator("#comparison")).to_contain_text("Paused")


def test_unsaved_work_survives_a_reload_and_overwriting_is_asked_about(page, view, tmp_path):
    path = tmp_path / "asia.bif"
    shutil.copy(ASIA, path)
    view(path)
    press(page, "Add variable")
    expect(page.locator("#saved")).to_have_text("Unsaved changes")
    prompts = []
    page.on("dialog", lambda dialog: (prompts.append(dialog.type), dialog.accept()))
    page.reload()
    expect(page.locator(".node")).to_have_count(9)
    assert prompts == ["beforeunload"]

    path.write_text("// Newer.\n" + path.read_text())
    press(page, "Save")
    expect(page.locator("#objection")).to_contain_text("Another program")
    press(page, "Cancel")
    assert path.read_text().startswith("// Newer.")
    page.keyboard.press("Control+s")
    press(page, "Overwrite")
    expect(page.locator("#saved")).to_be_empty()
    assert len(read_network(path).variables) == 9


def test_an_edit_from_a_stale_tab_is_refused(page, view):
    document = view(ASIA)
    box(page, "asia").locator(".name").click()
    document.change(Network(document.network.nodes[::-1]))
    press(page, "Remove variable")
    expect(page.get_by_text("changed in another tab")).to_be_visible()
    assert len(document.network.variables) == 8
    press(page, "Remove variable")
    expect(page.locator(".node")).to_have_count(7)
    assert "asia" not in document.network.variables


def test_arcs_that_could_point_either_way_have_hollow_heads(page, view):
    view(ASIA)
    hollow = page.locator(".arc", has=page.locator("polygon[fill='#fff']"))
    assert sorted(hollow.locator("title").all_text_contents()) == [
        f"{arc}, could point either way" for arc in ("asia → tub", "smoke → bronc", "smoke → lung")
    ]
