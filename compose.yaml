# See docs/containers.md. Secrets go into URLs, so make them of letters and digits.
name: crowdspan

x-service: &service
  restart: unless-stopped
  logging: {driver: local} # it rotates, and the default driver does not

x-crowdspan: &crowdspan
  <<: *service
  build:
    context: .
    args: {TORCH_INDEX: "${TORCH_CPU_INDEX:-}"}
  init: true
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    CROWDSPAN_URL: ${CROWDSPAN_URL:?the address that people use}
    CROWDSPAN_SECRET_KEY: ${CROWDSPAN_SECRET_KEY:?a secret of at least 50 characters}
    CROWDSPAN_METRICS_TOKEN: ${CROWDSPAN_METRICS_TOKEN:-}
    CROWDSPAN_ENCODERS: ${CROWDSPAN_ENCODERS:-}
    CROWDSPAN_LOG_REQUESTS: ${CROWDSPAN_LOG_REQUESTS:-}
    CROWDSPAN_API_RATE: ${CROWDSPAN_API_RATE:-}
    CROWDSPAN_PREDICT_RATE: ${CROWDSPAN_PREDICT_RATE:-}
    CROWDSPAN_JOB_RATE: ${CROWDSPAN_JOB_RATE:-}
    CROWDSPAN_BACKUP_BEFORE_MIGRATING: ${CROWDSPAN_BACKUP_BEFORE_MIGRATING:-}
    # A proxy on the host arrives from the network's gateway.
    CROWDSPAN_PROXIES: ${CROWDSPAN_PROXIES:-172.29.71.1}
    DATABASE_URL: postgres://crowdspan:${POSTGRES_PASSWORD:?a secret}@postgres/crowdspan
    REDIS_URL: redis://:${REDIS_PASSWORD:?a secret}@redis:6379/0
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?a secret}@redis:6379/1
    CROWDSPAN_STORAGE_URL: s3://crowdspan/files
    AWS_ENDPOINT_URL: http://storage:8333
    AWS_DEFAULT_REGION: us-east-1
    AWS_ACCESS_KEY_ID: crowdspan
    AWS_SECRET_ACCESS_KEY: ${STORAGE_PASSWORD:?a secret}
    AWS_EC2_METADATA_DISABLED: "true"

x-checked: &checked
  interval: 10s
  timeout: 5s
  retries: 6

services:
  web:
    <<: *crowdspan
    command: [serve, --host, 0.0.0.0, --processes, "${WEB_PROCESSES:-4}", --no-workers]
    ports: ["127.0.0.1:8000:8000"]
    volumes: [web:/data]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}
    healthcheck:
      <<: *checked
      start_period: 5m # a backup and a migration may come first
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8000/readyz")

  worker:
    <<: *crowdspan
    command: [worker, --queue, default]
    depends_on:
      web: {condition: service_healthy} # by then the database is migrated

  gpu-worker:
    <<: *crowdspan
    build:
      context: .
      args: {TORCH_INDEX: "${TORCH_CUDA_INDEX:-}"}
    command: [worker, --queue, gpu]
    depends_on:
      web: {condition: service_healthy}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  postgres:
    <<: *service
    image: postgres:15-bookworm
    command: [postgres, -c, max_connections=200] # each web process keeps up to 17
    shm_size: 256m
    environment:
      POSTGRES_USER: crowdspan
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?a secret}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *checked
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, crowdspan]

  # It holds nothing that lasts: jobs are rows in the database.
  redis:
    <<: *service
    image: redis:7-bookworm
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?a secret}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?a secret}
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  storage:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    # Only S3 asks for a password, so its other parts stay inside the container.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -volume.max=0
      - -master.volumeSizeLimitMB=1024
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: crowdspan
      AWS_SECRET_ACCESS_KEY: ${STORAGE_PASSWORD:?a secret}
    volumes: [storage:/data]
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  bucket:
    <<: *crowdspan
    restart: "no"
    entrypoint:
      - python
      - -c
      - |
        import boto3
        s3 = boto3.client("s3")
        if "crowdspan" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
            s3.create_bucket(Bucket="crowdspan")
    command: []
    depends_on:
      storage: {condition: service_healthy}

networks:
  default:
    ipam:
      config: [{subnet: 172.29.71.0/24, gateway: 172.29.71.1}]

volumes:
  web:
  postgres:
  storage:
