import math

import pytest
from builders import land, matmul, op, value, write_trace

import rooflake

HOSTILE = ["<script>alert(1)</script>", '"><img src=x onerror=alert(1)>', "=1+1", "{{ 7 * 7 }}"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return rooflake.run_demo(tmp_path_factory.mktemp("demo")).lake


def test_the_demo_has_every_section_and_names_its_regression(show, demo):
    page = show(demo)
    assert page.locator("h2").all_inner_texts() == [
        "Roofline",
        "Time by op class",
        "Hotspots",
        "Collectives against the model",
        "Footprints against the budget",
        "History",
        "Other hardware",
        "Health of the capture",
        "What the estimates rest on",
    ]
    summary = page.inner_text("#summary")
    assert "Collection 2026-03-09" in summary
    assert "Regression in 2026-03-07: MatMulV3" in summary
    per_rank_us = value(
        demo, "SELECT sum(duration_us) / 2 FROM calls WHERE collection = '2026-03-09'"
    )
    assert page.inner_text("dd").startswith(f"{per_rank_us / 1000:.0f} ms")
    assert page.locator("#history circle").count() == 8
    assert page.locator("#history circle.alert").count() == 1
    assert page.locator("#footprints td.left.alert").all_inner_texts() == ["dropped"]
    assert page.inner_text("#hardware .own").count("1.00") == 2
    assert page.evaluate(
        "[...document.querySelectorAll('.scroll')].every(box => box.scrollWidth <= box.clientWidth)"
    )


def test_it_is_dark_on_a_dark_screen_but_prints_light(show, demo):
    page = show(demo, "a2-grid", color_scheme="dark", viewport={"width": 400, "height": 800})
    paper = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(paper) == "rgb(20, 23, 28)"
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"


def test_a_point_lies_at_its_figures_and_shows_them_on_hover(show, tmp_path):
    write_trace(tmp_path / "run", [matmul(1000, 1000, 1000, us=20)])
    page = show(land(tmp_path / "run", tmp_path / "lake"))
    point = page.locator("#roofline circle")

    def tick(label, coordinate):
        return float(page.locator(f"#roofline text:text-is('{label}')").get_attribute(coordinate))

    decades = (float(point.get_attribute("cx")) - tick("100", "x")) / (
        tick("1k", "x") - tick("100", "x")
    )
    assert decades == pytest.approx(math.log10(2e9 / 6e6 / 100), abs=0.005)
    assert float(point.get_attribute("cy")) == pytest.approx(tick("100T", "y"), abs=5)
    assert page.is_hidden("#tip")
    point.hover()
    point.hover()  # The first one may scroll, which hides the tip.
    assert "100 TFLOP/s at 333 FLOP/B" in page.inner_text("#tip").splitlines()
    page.hover("h1")
    assert page.is_hidden("#tip")


def test_hostile_names_stay_text(show, tmp_path):
    for night in (1, 2):
        write_trace(tmp_path / "in" / f"<b>{night}", [*map(op, HOSTILE), matmul(us=night)])
    page = show(land(tmp_path / "in", tmp_path / "lake", workload=HOSTILE[0], version=HOSTILE[1]))
    assert page.inner_text("h1").startswith(HOSTILE[0])
    assert set(HOSTILE) < set(page.locator("#hotspots .op div").all_inner_texts())
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    point = page.locator("#history circle").first
    point.scroll_into_view_if_needed()
    point.hover()
    point.hover()
    assert page.inner_text("#tip").startswith("<b>1\n")
    assert page.locator("#tip *").count() == 0
