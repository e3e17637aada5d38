"""Where participants come from. A new recruiter is a module and a line in `RECRUITERS`."""

from studyplatform.participation.recruiters.open_link import OpenLink
from studyplatform.participation.recruiters.prolific import Prolific
from studyplatform.participation.recruiters.protocol import Recruiter

RECRUITERS: dict[str, Recruiter] = {
    "open": OpenLink(),
    "prolific": Prolific(),
}
