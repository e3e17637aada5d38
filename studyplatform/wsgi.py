"""The entry point for a WSGI server."""

import os

from django.core.wsgi import get_wsgi_application

from studyplatform.datafolder import prepare_data_folder

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyplatform.settings")
application = get_wsgi_application()
prepare_data_folder()
