"""Someone who takes part, in any of the browsers, and goes by what the page says."""

import os
import time
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

from tests.browser.participant.engines import ERRORS
from tests.browser.person import AXE_OPTIONS
from tests.programs import PATIENCE_S

OPENING = [["Yes, I agree to take part"], [], ["Right"]]
"""What to choose on the sample study's pages before its first clip."""
CLIP_PAGE = 4
IS_READY = """() => document.readyState !== "loading" && !!document.querySelector("h1")
    && (!document.querySelector("form.answer, [data-checking]")
        || !!document.querySelector("[data-ready]"))"""
MARK = """(selector, text) => {
    document.querySelector("[data-target]")?.removeAttribute("data-target");
    const found = [...document.querySelectorAll(selector)].find((one) => one.offsetParent
        && (one.ariaLabel ?? one.innerText).trim().startsWith(text));
    found?.setAttribute("data-target", "");
    return !!found;
}"""
# Never past the page's end, where the focus would leave for the browser's own bars.
KEY_TOWARDS = """(selector) => {
    const target = document.querySelector(selector), focus = document.activeElement;
    if (target.contains(focus)) return "";
    const isBehind = focus.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_PRECEDING;
    return isBehind ? "Shift+Tab" : "Tab";
}"""
TARGET = "[data-target]"


class Taker:
    """With a mouse. `tab` is one of those in `engines`."""

    def __init__(self, tab, engine, has_scripts=True):
        self.tab, self.engine, self._has_scripts = tab, engine, has_scripts

    def open(self, url):
        self.tab.open(url)
        return self.settle()

    def settle(self):
        self.wait(IS_READY if self._has_scripts else "() => !!document.querySelector('h1')")
        return self

    def wait(self, function, *arguments):
        """Until it returns something true, and through any page load."""
        deadline, failure = time.monotonic() + PATIENCE_S, None
        while time.monotonic() < deadline:
            try:
                if result := self.tab.run(function, *arguments):
                    return result
            except ERRORS as error:
                failure = error
            time.sleep(0.1)
        raise AssertionError(f"Never true: {function} {arguments}\n{self.text}") from failure

    def see(self, text):
        self.wait("(text) => document.body.innerText.includes(text)", text)
        return self

    def wait_for_video(self, condition):
        self.wait(f"() => {{ const video = document.querySelector('video'); return {condition} }}")

    @property
    def text(self):
        return self.tab.run("() => document.body.innerText")

    @property
    def url(self):
        return self.tab.run("() => location.href")

    def all(self, selector, name="innerText"):
        """That property of each element."""
        script = "(selector, name) => [...document.querySelectorAll(selector)].map((e) => e[name])"
        return self.tab.run(script, selector, name)

    def press(self, text, count=1):
        self.wait(MARK, "button, a, summary", text)
        self.tab.click(TARGET, count)

    def choose(self, *texts):
        for text in texts:
            self.wait(MARK, ".option", text)
            self.tab.click(TARGET)
        return self

    def write(self, text):
        self.tab.click("textarea")
        for letter in text:
            self.tab.key(letter)

    def go(self, text="Continue", count=1):
        """Press it, and wait for the page that follows."""
        return self.turn(lambda: self.press(text, count))

    def turn(self, action):
        self.tab.run("() => { document.querySelector('h1').isOld = true }")
        action()
        self.wait("() => !document.querySelector('h1').isOld")
        return self.settle()

    def go_to_page(self, number):
        self.go("Start")
        for answers in OPENING[: number - 1]:
            self.choose(*answers).go()
        return self.see(f"Page {number} of")

    def faults(self):
        """What axe finds, and whether the page is wider than the window."""
        if self.tab.run("() => !window.axe"):
            self.tab.run(f"() => {{ {Axe().axe_script}\n}}")
        found = self.tab.run(
            """async (options) => (await axe.run(options)).violations
                .map(({ id, nodes }) => `${id}: ${nodes[0].html}`)""",
            AXE_OPTIONS,
        )
        (width,), (room,) = (self.all("html", name) for name in ("scrollWidth", "clientWidth"))
        return found + ["scrolls sideways"] * (width > room)

    def check(self, name):
        """Assert that the page has no faults, and keep a picture of it if a folder is named."""
        if folder := os.environ.get("STUDYPLATFORM_PAGE_PICTURES"):
            self.tab.photograph(Path(folder, f"{self.engine}-{name}.png"))
        if self.engine == "chromium" or is_thorough():
            assert self.faults() == [], name
        return self


class KeyboardTaker(Taker):
    """With nothing but a keyboard."""

    def press(self, text, count=1):
        self.wait(MARK, "button, a, summary", text)
        self.key(TARGET, "Enter")

    def choose(self, *texts):
        for text in texts:
            self.wait(MARK, ".option", text)
            self.key(f"fieldset:has({TARGET})", "Space")
            for _ in range(12):
                if self.all(f"{TARGET} input", "checked") == [True]:
                    break
                self.tab.key("ArrowDown")
            assert self.all(f"{TARGET} input", "checked") == [True]
        return self

    def key(self, selector, *keys):
        """Tab to the first such element, or into it, and press the keys."""
        for _ in range(40):
            if not (key := self.tab.run(KEY_TOWARDS, selector)):
                break
            self.tab.key(key)
        else:
            raise AssertionError(f"The Tab key does not reach {selector}.")
        for key in keys:
            self.tab.key(key)


def is_thorough():
    """Whether every test is to run in every browser."""
    return os.environ.get("STUDYPLATFORM_TEST_BROWSERS") == "all"
