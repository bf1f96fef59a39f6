# GRADLE_FLAGS reaches every Gradle run, as in `make test GRADLE_FLAGS=-PicebergVersion=1.11.0`.
GRADLE = scripts/gradle --no-daemon --console=plain $(GRADLE_FLAGS)

# docs/benchmarks.md describes SPARK, SCALE, WORKLOADS, ARGS, JMH_ARGS, JVM_FLAGS, CASES and ENGINE.
SPARK = 4.1
CASES = tasks rows row-groups columns partitions strings
ENGINE = serac
LINE = Spark$(subst .,,$(SPARK))
RUN = $(GRADLE) --quiet -PjvmFlags='$(JVM_FLAGS)'
OPTIONS = $(SCALE:%=--scale=%) $(WORKLOADS:%=--workloads=%) $(ARGS)

.PHONY: jars publish demo test test-cluster test-upstream lint lint-rust format clean
.PHONY: bench bench-kernels bench-reader bench-statements bench-comet bench-references bench-report
.PHONY: bench-sweep bench-memory
.NOTPARALLEL:

jars:
	$(GRADLE) assemble

publish:
	$(GRADLE) publishToMavenLocal

demo:
	$(GRADLE) jar$(LINE)
	$(RUN) demo$(LINE) --args=' $(OPTIONS)'

test: lint-rust
	cargo test --workspace
	$(GRADLE) --continue lint testSpark41 testSpark35

test-cluster:
	$(GRADLE) clusterTest$(LINE)

test-upstream:
	$(GRADLE) upstreamTest $(SUITES:%=--tests '*%')

lint: lint-rust
	$(GRADLE) --continue lint

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings

format:
	cargo fmt --all
	$(GRADLE) format

bench: bench-kernels bench-reader bench-statements bench-comet bench-references bench-report

bench-kernels:
	cargo bench -p serac-benches

bench-reader:
	$(RUN) jmh$(LINE) --args='-foe true $(SCALE:%=-p scale=%) $(JMH_ARGS)'

bench-statements:
	$(RUN) bench$(LINE) --args=' $(OPTIONS)'

bench-comet:
	$(RUN) cometSpark41 --args=' --engine=comet --workloads=main $(OPTIONS)'

bench-references:
	$(RUN) references$(LINE) --args=' $(OPTIONS)'

bench-report:
	$(RUN) report$(LINE) --args=' $(OPTIONS)'

bench-sweep:
	$(RUN) bench$(LINE) --args=' --workloads=sweep --scale=0.25 --warm-up=3 $(OPTIONS)'

bench-memory:
	for case in $(CASES); do $(RUN) memory$(LINE) --args="$$case $(ENGINE)" || exit; done

clean:
	cargo clean
	$(GRADLE) clean
