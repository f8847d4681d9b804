FROM python:3.11-slim

# XGBoost needs the OpenMP runtime.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt /source && rm -rf /source

RUN useradd --create-home portal && install -d -o portal -m 700 /data
USER portal
ENV DATA_DIR=/data PYTHONUNBUFFERED=1
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["asthma-portal"]
CMD ["serve", "--host", "0.0.0.0"]
