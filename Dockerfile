# The site, its worker and Caddy in one image. compose.yaml starts it.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends caddy ca-certificates \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt \
    --constraint /source/requirements-servers.txt "/source[postgres]"

RUN useradd --uid 10001 --no-create-home --home-dir /data studyplatform \
    && install --directory --owner studyplatform --mode 700 /data
USER studyplatform
ENV STUDYPLATFORM_DATA=/data PYTHONUNBUFFERED=1
WORKDIR /data
VOLUME /data

EXPOSE 80 443
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health/')"]
ENTRYPOINT ["studyplatform"]
CMD ["serve", "--help"]
