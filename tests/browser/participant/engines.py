"""Chromium, Firefox and WebKit behind one small interface.

Playwright drives only its own builds of the last two, so those are driven by Selenium.
"""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Error as PlaywrightError
from selenium import webdriver
from selenium.common import NoSuchWindowException, WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.webkitgtk.service import Service as WebKitService

from tests.programs import PATIENCE_S, need, running

ERRORS = (PlaywrightError, WebDriverException)
KEYS = {
    "Control": Keys.CONTROL,
    "Shift": Keys.SHIFT,
    "Tab": Keys.TAB,
    "Enter": Keys.RETURN,
    "Space": Keys.SPACE,
    "End": Keys.END,
    "ArrowDown": Keys.ARROW_DOWN,
}
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "datareporting.policy.dataSubmissionEnabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
}
LEAN_FIREFOX = {"fission.autostart": False, "dom.ipc.processPrelaunch.enabled": False}


class PlaywrightTab:
    def __init__(self, context):
        self._page = page = context.new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        self.open, self.reload, self.close = page.goto, page.reload, page.close
        self.back, self.forward, self.key = page.go_back, page.go_forward, page.keyboard.press

    def run(self, function, *arguments):
        return self._page.evaluate(f"(given) => ({function})(...given)", list(arguments))

    def click(self, selector, count=1):
        self._page.locator(selector).first.click(click_count=count)

    def resize(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})

    def photograph(self, path):
        self._page.screenshot(path=path, full_page=True)


class SeleniumTab:
    def __init__(self, driver):
        driver.switch_to.window(driver.window_handles[0])
        self._is_webkit = isinstance(driver, webdriver.WebKitGTK)
        driver.switch_to.new_window("window" if self._is_webkit else "tab")  # Or it stays hidden.
        self._driver, self._handle = driver, driver.current_window_handle

    @property
    def _front(self):
        if self._driver.current_window_handle != self._handle:
            self._driver.switch_to.window(self._handle)
        return self._driver

    def open(self, url):
        self._front.get(url)

    def reload(self):
        self._front.refresh()

    def back(self):
        self._front.back()

    def forward(self):
        self._front.forward()

    def run(self, function, *arguments):
        return self._front.execute_script(f"return ({function})(...arguments)", *arguments)

    def click(self, selector, count=1):
        target = self._front.find_element(By.CSS_SELECTOR, selector)
        if count == 1:
            target.click()
        else:
            ActionChains(self._driver, duration=0).double_click(target).perform()

    def key(self, name):
        *held, key = (KEYS.get(part, part) for part in name.split("+"))
        keys = ActionChains(self._front)
        for modifier in held:
            keys.key_down(modifier)
        keys.send_keys(key)
        for modifier in held:
            keys.key_up(modifier)
        keys.perform()

    def resize(self, width, height):
        """As near as the browser allows: neither goes under about 450 pixels."""
        self._front.set_window_size(width, height)

    def photograph(self, path):
        if not self._is_webkit:  # Its driver never answers that request under Xvfb.
            self._front.save_screenshot(path)

    def close(self):
        with suppress(NoSuchWindowException):
            self._front.close()
        self._driver.switch_to.window(self._driver.window_handles[0])


@contextmanager
def firefox():
    program = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    service = webdriver.FirefoxService(need(shutil.which("geckodriver"), "geckodriver"))
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    with socket.socket() as dead_end:  # As its proxy, so that nothing can leave the machine.
        dead_end.bind(("127.0.0.1", 0))
        proxy = {"network.proxy.type": 1}
        for scheme in ("http", "ssl"):
            name = f"network.proxy.{scheme}"
            proxy |= {name: "127.0.0.1", f"{name}_port": dead_end.getsockname()[1]}
        for name, value in (QUIET_FIREFOX | LEAN_FIREFOX | proxy).items():
            options.set_preference(name, value)
        with webdriver.Firefox(options, service) as driver:
            yield driver


@contextmanager
def webkit():
    """WebKitGTK has no headless mode, so it gets a screen of its own."""
    program = next(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser"), None)
    driver_program = need(program and shutil.which("WebKitWebDriver"), "webkit2gtk-driver")
    xvfb = need(shutil.which("Xvfb"), "Xvfb")
    command = [xvfb, "-displayfd", 1, "-screen", 0, "1280x1024x24", "-nolisten", "tcp"]
    with running(command, stdout=subprocess.PIPE, text=True) as screen:
        env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        env["DISPLAY"] = f":{screen.stdout.readline().strip()}"
        env |= {"WEBKIT_DISABLE_COMPOSITING_MODE": "1", "NO_AT_BRIDGE": "1"}
        options = webdriver.WebKitGTKOptions()
        options.binary_location = str(program)
        options.add_argument("--automation")
        with webdriver.WebKitGTK(options, WebKitService(driver_program, env=env)) as driver:
            yield driver
