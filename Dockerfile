# UNTESTED: this image has never been built. It runs `hitherto serve`; see compose.yaml.
FROM python:3.13-slim

COPY pyproject.toml hatch_build.py README.md LICENSE /source/
COPY hitherto /source/hitherto
RUN pip install --no-cache-dir "/source[local,postgres,server]" && rm -r /source \
    && useradd --create-home hitherto

USER hitherto
WORKDIR /home/hitherto
EXPOSE 8420
HEALTHCHECK CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8420/health')"]
ENTRYPOINT ["hitherto"]
CMD ["--help"]
