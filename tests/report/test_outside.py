"""The report in a real browser, and its tables in DVC."""

import html
import json
import os
import re
import shutil

import pytest
from projects import defaults, succeeds, write_competition

pytestmark = pytest.mark.slow

# The page allows no script of its own, so a frame around it does the measuring.
FRAME = """<!doctype html><iframe src="{url}" style="width: {width}px; height: 800px" onload="measure(this)"></iframe>
<script>
function measure(frame) {{
  const page = frame.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
  const width = (element) => element.getBoundingClientRect().width;
  document.title = JSON.stringify({{
    title: page.title,
    spills: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    charts: all("svg").map(width),
    unpainted: all("svg .lines path").filter((path) => getComputedStyle(path).stroke == "none").length,
    foreign: all("script, img").length,
    text: page.body.innerText,
  }});
}}
</script>"""


def opened(report, width, folder):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium on the PATH")
    frame = folder / "frame.html"
    frame.write_text(FRAME.format(url=report.as_uri(), width=width))
    flags = "headless disable-gpu no-first-run disable-background-networking disable-component-update disable-sync"
    flags += " disable-quic allow-file-access-from-files enable-logging=stderr dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    options = [f"--{flag}" for flag in (*flags.split(), f"user-data-dir={folder / 'profile'}")]
    done = succeeds(folder, browser, *options, frame.as_uri())
    assert ":CONSOLE" not in done.stderr  # where a blocked request or a broken SVG attribute would be reported
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", done.stdout, re.DOTALL)[1]))


@pytest.mark.parametrize(("name", "width"), [("binary", 1200), ("tuned", 1200), ("forward", 400), ("multiclass", 400)])
def test_chromium_draws_every_chart_within_the_window(finished, tmp_path, name, width):
    done = finished(name)
    seen = opened(done.project.report, width, tmp_path)
    assert len(seen["charts"]) == done.html.count("<svg") > 3 and min(seen["charts"]) > 250
    assert not seen["spills"] and not seen["unpainted"]
    assert "What to try next" in seen["text"]


@pytest.mark.parametrize("name", ["markup", "markup_values"])
def test_chromium_shows_markup_in_names_as_text(finished, markup, tmp_path, name):
    seen = opened(finished(name).project.report, 400, tmp_path)
    assert markup in seen["title"] and markup in seen["text"]
    assert not seen["foreign"] and not seen["spills"]


def test_dvc_draws_the_plots_and_compares_the_metrics(tmp_path):
    files, root = write_competition(tmp_path / "files", defaults()), tmp_path / "project"
    root.mkdir()
    succeeds(root, "outfold", "init", files, "--metric", "auc", "--preset", "quick", "--set", "validation.folds=3")
    succeeds(root, "outfold", "run")
    succeeds(root, "git", "add", ".")
    succeeds(root, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "First run")
    params = root / "params.yaml"
    params.write_text(params.read_text().replace("method: auto", "method: average"))
    succeeds(root, "outfold", "run")
    changed = json.loads(succeeds(root, "dvc", "metrics", "diff", "--json").stdout)["metrics.json"]["cv"]
    assert changed["old"] != changed["new"] == json.loads((root / "metrics.json").read_text())["cv"]
    assert not succeeds(root, "dvc", "plots", "show").stderr
    drawn = (root / "dvc_plots/index.html").read_text()
    assert drawn.count("vegaEmbed(") == 4 and "blend: average" in drawn
