from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.urls import URLPattern, path

from studyplatform.readonly import ReadOnly
from studyplatform.stimuli.models import Media, StimulusSet
from studyplatform.stimuli.ranges import media_response


@admin.register(StimulusSet)
class StimulusSetAdmin(ReadOnly, admin.ModelAdmin[StimulusSet]):
    list_display = ["title", "digest", "created_at"]
    fields = ["title", "digest", "created_at", "gallery", "provenance"]

    class Media:
        css = {"all": ["stimuli/gallery.css"]}

    @admin.display(description="Scenarios")
    def gallery(self, stimulus_set: StimulusSet) -> str:
        scenarios = stimulus_set.scenarios.prefetch_related("stimuli")
        return render_to_string("stimuli/gallery.html", {"scenarios": scenarios})

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.media_view, cacheable=True)
        return [path("media/<str:sha256>", view, name="stimuli_media"), *super().get_urls()]

    def media_view(self, request: HttpRequest, sha256: str) -> HttpResponseBase:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return media_response(request, get_object_or_404(Media, sha256=sha256))
