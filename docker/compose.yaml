# A static site with snapfront in front: docker compose -f docker/compose.yaml up --build
name: snapfront

services:
  site:
    image: docker.io/library/nginx:stable-alpine
    volumes:
      - ./site:/usr/share/nginx/html:ro

  snapfront:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      SNAPFRONT_ORIGIN: http://site
      SNAPFRONT_PUBLIC_URL: http://localhost:8080
    ports:
      - 8080:8080
    volumes:
      - cache:/var/lib/snapfront
    read_only: true
    tmpfs: /tmp
    mem_limit: 2g
    # Longer than proxy.drain_timeout.
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      - site

volumes:
  cache:
