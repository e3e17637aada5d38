"""The account that a new installation starts with."""

from django.utils.crypto import get_random_string

from studyplatform.accounts.models import Researcher

USERNAME = "researcher"
UNAMBIGUOUS = "abcdefghjkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789"


def create_first_account() -> str | None:
    """Its random password; or None, with nothing changed, if there is an account already."""
    if Researcher.objects.exists():
        return None
    password = get_random_string(16, UNAMBIGUOUS)
    Researcher.objects.create_superuser(USERNAME, password=password)
    return password
