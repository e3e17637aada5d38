"""What a browser may keep of a participant's pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers, patch_cache_control

View = Callable[..., HttpResponse]


def never_cache_but_for_back(view: View) -> View:
    """As `never_cache`, except that the browser's history may keep a page that answers a form.

    Back cannot ask for such a page again without sending the form, and would show an error.
    """

    @wraps(view)
    def with_headers(request: HttpRequest, **names: Any) -> HttpResponse:
        response = view(request, **names)
        if request.method == "POST" and "Location" not in response:
            patch_cache_control(response, private=True, no_cache=True)
        else:
            add_never_cache_headers(response)
        return response

    return with_headers
