"""Find the system's Chromium or Chrome. Playwright's own downloads are not used."""

import os
import shutil

CANDIDATES = (
    "chromium-headless-shell",  # The same engine with no window around it, and a third less work.
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
)
HOW_TO_GET_IT = """\
Install Chromium or Chrome, then run the tests again:
  Debian, Ubuntu:   sudo apt-get install chromium
  macOS, Windows:   https://www.google.com/chrome/
If it is in an unusual place, set STUDYPLATFORM_BROWSER to the program's path."""


def find_chromium():
    named = os.environ.get("STUDYPLATFORM_BROWSER")
    found = (shutil.which(os.path.expandvars(name)) for name in ([named] if named else CANDIDATES))
    return next(filter(None, found), None)
