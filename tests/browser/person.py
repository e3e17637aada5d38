"""People at a browser, who go by what the page says."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PATIENCE_MS = 30_000
WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
AXE_OPTIONS = {"runOnly": [*WCAG_22_AA, "best-practice"], "resultTypes": ["violations"]}
OPENING_ANSWERS = {
    1: ["Yes, I agree to take part"],
    3: ["The yellow car marked AI"],
    5: ["What would have happened with one", "The number and name of the decision"],
}


class Person:
    """With a mouse, at a desktop."""

    DEVICE = {"viewport": {"width": 1280, "height": 800}}

    def __init__(self, page):
        self.page, self.errors, self.requests = page, [], []
        self.video = page.locator("video")
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("request", lambda request: self.requests.append(request.url))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def go(self, name="Continue"):
        with self.page.expect_navigation():
            self.press(name)
        return self

    def pick(self, question, option):
        """Both count from 0."""
        self.options(question).nth(option).click()

    def options(self, question):
        return self.page.locator("fieldset").nth(question).locator("label")

    def pick_text(self, *beginnings):
        texts = [text.strip() for text in self.options(0).all_inner_texts()]
        self.pick(0, next(i for i, text in enumerate(texts) if text.startswith(beginnings)))

    def expect_page(self, number):
        expect(self.page.locator(".place")).to_contain_text(f"Page {number} of")

    def watch(self):
        """The clip starts by itself. On a busy machine it may be over before this looks."""
        self.wait_for_video("video.played.length && video.played.end(0) > 0.25")

    def watch_to_the_end(self):
        """A clip that is playing, at eight times its speed."""
        self.video.evaluate("video => video.playbackRate = 8")
        expect(self.page.locator("[name=watched]")).to_have_value("1")

    def read_description(self):
        """Which lifts required viewing, and is much quicker."""
        self.page.locator("[data-alternative=text] summary").press("Enter")
        expect(self.page.locator("[name=excused]")).to_have_value("1")

    def wait_for_video(self, condition):
        self.video.evaluate(f"""async (video) => {{
            for (let waited = 0; !({condition}); waited += 20) {{
                if (waited > {PATIENCE_MS}) throw Error(`Stuck at ${{video.currentTime}} s`);
                await new Promise((resolve) => setTimeout(resolve, 20));
            }}
        }}""")

    def accessibility_faults(self):
        violations = Axe().run(self.page, options=AXE_OPTIONS).response["violations"]
        return [(found["id"], found["nodes"][0]["html"]) for found in violations]

    def sideways_scroll_px(self):
        return self.page.locator("html").evaluate("html => html.scrollWidth - html.clientWidth")


class KeyboardPerson(Person):
    """With nothing but a keyboard, at a phone's width, and with no autoplay."""

    DEVICE = {"viewport": {"width": 360, "height": 740}, "reduced_motion": "reduce"}

    def press(self, name):
        self._tab_to(self.button(name))
        self.page.keyboard.press("Enter")

    def pick(self, question, option):
        self._tab_to(self.page.locator("fieldset").nth(question))
        wanted = self.options(question).nth(option).locator("input")
        for key in ["Space", *["ArrowDown"] * option]:
            if not wanted.is_checked():
                self.page.keyboard.press(key)
        assert wanted.is_checked()

    def watch(self):
        self.press("Play")
        super().watch()

    def _tab_to(self, target):
        for _ in range(40):
            if target.evaluate("target => target.contains(document.activeElement)"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"The Tab key does not reach {target}.")
