FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY . .
# The build hook bundles the page with Node from a wheel, so neither stage needs npm.
RUN python -m venv /opt/phiscope \
 && /opt/phiscope/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim-bookworm
# The sandbox needs libseccomp. Graphviz's wheel expects the system to have the others.
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
    libseccomp2 libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --uid 10001 phiscope \
 && install -d -o phiscope /data
COPY --from=build /opt/phiscope /opt/phiscope
ENV PATH=/opt/phiscope/bin:$PATH \
    PHISCOPE_HOST=0.0.0.0 \
    PHISCOPE_PORT=8000 \
    PHISCOPE_DATABASE=sqlite:////data/phiscope.db
USER phiscope
# A library that is missing should fail the build, not the start.
RUN python -c "import pygraphviz, app.server"
# Build the runtime and the C and C++ libraries now, so that no visitor waits for them.
RUN phiscope prepare
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
  CMD ["python", "-c", "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.environ[\"PHISCOPE_PORT\"]}/healthz')"]
CMD ["phiscope", "serve"]
