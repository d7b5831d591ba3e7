# Each target first installs what it needs and lacks; see scripts/install-missing.

.PHONY: demo test lint dist archive npm-package dist-test compat docker-test deny bench soak

# Serves the built-in site. For example: make demo ARGS="--listen 9000"
demo:
	@scripts/install-missing cc chrome
	cargo run --locked -- demo $(ARGS)

# Tests wait much of their time, so one for each core would leave the machine partly idle.
test: export RUST_TEST_THREADS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2)
test: lint
	@scripts/install-missing chrome nginx redis
	cargo test --locked --no-fail-fast
	packaging/archive target/debug/snapfront target/debug/dist
	packaging/npm-package target/debug/dist
	node packaging/test.mjs target/debug/dist

lint:
	@scripts/install-missing cc rustfmt clippy node node_modules
	cargo fmt --check
	npm run --silent lint
	cargo clippy --locked --all-targets -- -D warnings

# Builds what a release publishes, for this platform, into target/dist; see docs/install.md.
dist: archive
	$(MAKE) npm-package

archive:
	@scripts/install-missing cc
	cargo build --locked --release
	packaging/archive target/release/snapfront target/dist

# Holds the binary of every archive in target/dist, whatever its platform.
npm-package:
	@scripts/install-missing node
	packaging/npm-package target/dist

# Installs and runs what is in target/dist, away from the checkout.
dist-test:
	@scripts/install-missing chrome node
	node packaging/test.mjs target/dist

# Runs real middlewares and front proxies against snapfront. For example: make compat SNAPFRONT=/usr/bin/snapfront PARTS=caddy
compat:
	@scripts/install-missing cc chrome node nginx caddy traefik
	$(if $(SNAPFRONT),,cargo build --locked)
	node bench/compat.js $(PARTS)

# Checks the licences and sources of the dependencies against deny.toml.
deny:
	@scripts/install-missing cargo_deny
	cargo deny --locked check licenses sources

# Builds the image and runs it; see docs/docker.md. For example: make docker-test ENGINE=podman
docker-test:
	@scripts/install-missing node
	node docker/test.mjs

# Measures the release binary; see docs/performance.md. For example: make bench PARTS=render
bench:
	@scripts/install-missing cc chrome node nginx redis wrk
	cargo build --locked --release
	node bench/run.js $(PARTS)

# Renders 10,000 pages while Chrome and the origin fail; see docs/performance.md. For example: make soak RENDERS=1000
soak:
	@scripts/install-missing cc chrome node
	cargo build --locked --release
	node bench/soak.js
