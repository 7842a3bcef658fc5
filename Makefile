GO ?= go
LINT_VERSION := v2.15.0
LINT := bin/tools/golangci-lint-$(LINT_VERSION)/golangci-lint
# The race detector needs a C compiler, which Go looks for by itself.
RACE ?= $(if $(filter 1,$(shell $(GO) env CGO_ENABLED)),-race)
LANGUAGES := go rust c assemblyscript
GUEST := GOOS=wasip1 GOARCH=wasm
GUEST_PACKAGES := ./abi/... ./sdk/go/... ./plugins/bundle/guest/...
GUEST_BUILD := $(GUEST) $(GO) build -buildmode=c-shared -trimpath -o
INTEGRATION_PACKAGES = $(sort $(dir $(shell grep -rlE --include='*_test.go' '^//go:build.*[^!]integration' ./abi ./examples ./plugins ./runtime ./sdk)))

.PHONY: build bundle ruby text docs run install examples examples-all test integration lint bench dist clean

build: bundle
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/wasmpipe ./runtime/cmd/wasmpipe

# Does nothing unless the bundle's sources have changed.
bundle:
	@$(GO) run -trimpath ./plugins/bundle/build

# Needs zig, ruby and rake, and fetches mruby. The module is committed, so only those who change it run this.
ruby:
	@mkdir -p bin/ruby
	.ci/install debian ruby:ruby rake:rake curl:curl patch:patch
	PATH="$$(.ci/install conda zig=0.15)/bin:$$PATH" plugins/ruby/build bin/ruby/ruby.wasm
	$(GO) run -trimpath ./plugins/bundle/build ruby bin/ruby/ruby.wasm

# Needs zig. This module is committed too.
text:
	@mkdir -p bin/text
	PATH="$$(.ci/install conda zig=0.15)/bin:$$PATH" plugins/text/build bin/text/text.wasm
	$(GO) run -trimpath ./plugins/bundle/build text bin/text/text.wasm

docs: bundle
	$(GO) run -trimpath ./runtime/internal/cli/reference/generate

# Silent, so that standard output carries events only.
run:
	@$(MAKE) --no-print-directory build >&2
	@bin/wasmpipe run configs/access-log.hcl

install: bundle
	CGO_ENABLED=0 $(GO) install -trimpath ./runtime/cmd/wasmpipe

examples:
	$(GUEST_BUILD) bin/examples/mask_ip-go.wasm ./examples/filters/mask_ip/go
	$(GUEST_BUILD) bin/examples/faulty.wasm ./examples/filters/faulty
	$(GUEST_BUILD) bin/examples/webhook-go.wasm ./examples/outputs/webhook/go

# Needs each language's toolchain. 'wasmpipe plugin build' says what to install.
examples-all: build
	set -e; for language in $(LANGUAGES); do \
	  for plugin in filters/mask_ip outputs/webhook; do \
	    CARGO_TARGET_DIR="$(CURDIR)/bin/cargo" bin/wasmpipe plugin build examples/$$plugin/$$language -o bin/examples/$${plugin#*/}-$$language.wasm; \
	  done; \
	done

# The end-to-end tests build the binary themselves, which Go's test cache cannot see.
test:
	$(GO) test $(RACE) -trimpath -count=1 -timeout 30m ./...

# Slow tests, and those against real servers, which each test installs through .ci/install and starts when it needs them.
# One package runs at a time, since some of them judge where time goes.
integration: bundle
	$(GO) test -tags integration -trimpath -count=1 -p 1 -timeout 60m -v $(INTEGRATION_PACKAGES)

lint: $(LINT)
	$(GO) vet -tags integration ./...
	$(GUEST) $(GO) vet $(GUEST_PACKAGES)
	GOOS=windows $(GO) vet ./runtime/cmd/...
	GOOS=darwin $(GO) vet ./runtime/cmd/...
	$(LINT) run ./...
	@# To the linter, what only the host calls looks unused. The run above checks the same code for that.
	$(GUEST) $(LINT) run --tests=false --disable unused $(GUEST_PACKAGES)

$(LINT):
	GOBIN="$(CURDIR)/$(@D)" $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

bench: bundle
	$(GO) test -trimpath -run '^$$' -bench . -benchmem -p 1 -timeout 30m ./...

# Needs dpkg-deb. PLATFORMS="linux/amd64" builds fewer.
dist: bundle
	$(GO) run ./runtime/cmd/release dist $(PLATFORMS)

clean:
	rm -rf bin dist
