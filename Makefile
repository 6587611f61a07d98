# `make run FILES="dem.tif photo.tif"` opens your own data.
CARGO ?= cargo
PICTURE := $(CURDIR)/escarp-demo.png

.PHONY: run build test lint

run: build
	@if [ "$$(uname)" = Darwin ] || [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ]; then \
		$(CARGO) run --release --locked --quiet -- $(FILES); \
	else \
		$(CARGO) run --release --locked --quiet -- render $(FILES) -o "$(PICTURE)" && \
		echo "There is no display, so the picture is in $(PICTURE)"; \
	fi

build:
	@installer/dependencies.sh run
	$(CARGO) build --release --locked

test:
	@installer/dependencies.sh run test
	$(CARGO) test --release --locked --workspace

lint:
	@installer/dependencies.sh run lint
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --locked --workspace --all-targets -- --deny warnings
	.ci/check-layers
	shellcheck .ci/run .ci/check-layers installer/*.sh
