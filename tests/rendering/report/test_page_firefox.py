"""The address, Back and the clipboard in Firefox, where they differ most from Chromium's."""

import json
import os
import subprocess

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from support import program, wait_for

pytest_plugins = ["browsing"]

RUN = "example-solver_logic"
PREFERENCES = {
    "marionette.port": 0,  # Any free one, which Firefox then names in its profile.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,",
    "dom.ipc.processPrelaunch.enabled": False,
}


@pytest.fixture
def firefox(tmp_path):
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (tmp_path / "user.js").write_text("".join(lines))
    command = [
        program("firefox-esr"),
        "--headless",
        "--marionette",
        "--profile",
        tmp_path,
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | {"HOME": str(tmp_path)}, **quiet) as process:
        try:
            port = tmp_path / "MarionetteActivePort"
            driver = Marionette(port=int(wait_for(lambda: port.exists() and port.read_text())))
            driver.start_session()
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def test_the_address_back_and_the_clipboard(firefox, example_report):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def script(expression):
        return firefox.execute_script(f"return {expression}")

    (row,) = (row for row in example_report.table("comparison.csv") if row["run"] == RUN)
    firefox.navigate(f"{example_report.page.as_uri()}#errors?run={RUN}&kind=fn")
    assert find("#errors .count").text.startswith(f"{row['fn']} items.")
    assert 0 < script("document.getElementById('errors').getBoundingClientRect().top") < 100

    find("[name=kind] [value=fp]").click()
    assert firefox.get_url().endswith(f"#errors?run={RUN}&kind=fp")
    assert find("#errors .count").text.startswith(f"{row['fp']} items.")
    place = script("window.scrollBy(0, 120), window.scrollY")
    script("document.querySelector('nav [href=\"#datasets\"]').click()")  # The driver would scroll.
    assert script("window.scrollY") < place - 1000
    firefox.go_back()
    wait_for(lambda: abs(script("window.scrollY") - place) < 1, 10)
    firefox.go_back()
    wait_for(lambda: find("#errors .count").text.startswith(f"{row['fn']} items."), 10)
    assert find("[name=kind]").get_property("value") == "fn"

    find("#errors .item:last-of-type summary").click()
    text = find(".item[open] .text").text
    firefox.refresh()
    assert find(".item[open] .text").text == text

    button = find(".standings button[name=Markdown]")
    script("document.querySelector('.standings .copy').scrollIntoView({ block: 'center' })")
    button.click()
    script("document.body.append(document.createElement('textarea'))")
    pasted = find("body > textarea")
    pasted.send_keys(Keys.CONTROL, "v")
    assert f"| **{RUN}** |" in pasted.get_property("value")
    assert "logic: 80 items" in pasted.get_property("value")
