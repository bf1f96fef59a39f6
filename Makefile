# GRADLE_FLAGS reaches every Gradle run, as in `make test GRADLE_FLAGS=-PicebergVersion=1.11.0`.
GRADLE = scripts/gradle --no-daemon --console=plain $(GRADLE_FLAGS)

.PHONY: jars test lint lint-rust format clean
.NOTPARALLEL:

jars:
	$(GRADLE) assemble

test: lint-rust
	cargo test --workspace
	$(GRADLE) --continue lint testSpark41 testSpark35

lint: lint-rust
	$(GRADLE) --continue lint

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings

format:
	cargo fmt --all
	$(GRADLE) format

clean:
	cargo clean
	$(GRADLE) clean
