from django.contrib import admin
from django.urls import include, path

admin.site.site_header = admin.site.site_title = "XRL Study Platform"
admin.site.index_title = "Studies, stimuli and results"
admin.site.site_url = None

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("studyplatform.participation.urls")),
]
