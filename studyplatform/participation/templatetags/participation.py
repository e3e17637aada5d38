from django import template

from studyplatform.participation.recruiters import RECRUITERS
from studyplatform.studies.markdown import render_markdown
from studyplatform.studies.models import Version

register = template.Library()
register.filter("markdown", render_markdown)


@register.filter
def link_query(version: Version) -> str:
    return RECRUITERS[version.definition.recruitment.recruiter].link_query
