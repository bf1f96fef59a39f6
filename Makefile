# GRADLE_FLAGS reaches every Gradle run, as in `make test GRADLE_FLAGS=-PicebergVersion=1.11.0`.
GRADLE = scripts/gradle --no-daemon --console=plain $(GRADLE_FLAGS)

# The jars of `make jars` also carry the libraries in this folder, which are for other processors.
OTHER_LIBRARIES = build/libraries
WITH_ALL_LIBRARIES = scripts/gradle --no-daemon --console=plain -PotherLibraries=$(OTHER_LIBRARIES) $(GRADLE_FLAGS)

# docs/benchmarks.md describes SPARK, SCALE, WORKLOADS, ARGS, JMH_ARGS, JVM_FLAGS, CASES and ENGINE.
SPARK = 4.1
CASES = rows sorted-rows row-groups strings long-run long-keys partitions shuffled-partitions columns stock-columns tasks writing-tasks \
	delta-partitions delta-commands changes
ENGINE = serac
LINE = Spark$(subst .,,$(SPARK))
RUN = $(GRADLE) --quiet -PjvmFlags='$(JVM_FLAGS)'
OPTIONS = $(SCALE:%=--scale=%) $(WORKLOADS:%=--workloads=%) $(ARGS)

# docs/testing.md describes TESTS, SEED, ROUNDS, FUZZ_ROUNDS and SPARK_LINES.
TESTS =
SEED = 1
ROUNDS = 100
FUZZ_ROUNDS = 100000
SPARK_LINES = 4.1 4.0 3.5
SPARK_TESTS = $(addprefix testSpark,$(subst .,,$(SPARK_LINES)))
SELECTION = $(if $(TESTS),-Ptests='$(TESTS)')

# The Spark tests run in four JVMs. With fewer workers, the last would run alone and leave a core idle.
ALL_FORKS = --max-workers=4

# The Spark tests of `make check`: one or two classes for each path through Serac.
CROSS_SECTION = FiveRowsTest ExplainTest PrimitiveTypesTest NestedTypesTest PositionDeleteTest PruningTest \
	RowLineageTest SchemaEvolutionTest NativeMemoryTest FallbackTest.otherFileFormat StatementsTest TableLifeTest \
	ExactFilterTest AggregateTest random.DifferentialTest DeltaVectorsTest.positionsCount \
	DeltaWritesTest.loadsAnd S3Test.reads

# In the release profile, Clippy shares the library's build scripts, macros and C code.
LINT_RUST = cargo fmt --all --check && cargo clippy --release --workspace --all-targets -- -D warnings

# Testing a crate that has no tests would build all its dependencies for nothing.
TESTED_CRATES = $(sort $(shell grep -rlE '\[test]|```' native | cut -d/ -f2))

# Runs Cargo's work beside Gradle's, so that each has the cores while the other waits for a download.
SIDE_BY_SIDE = $(MAKE) --jobs=2 --keep-going --no-print-directory PARALLEL=yes cargo-checks gradle-checks

.PHONY: jars wheel release publish demo lint lint-rust format clean cargo-checks gradle-checks
.PHONY: check test test-one test-long test-cluster test-upstream test-arm test-stores
.PHONY: bench bench-kernels bench-reader bench-statements bench-comet bench-both bench-references bench-report
.PHONY: bench-sweep bench-memory

ifdef PARALLEL
# Cargo would otherwise take make's two jobs for its own limit.
unexport MAKEFLAGS MFLAGS
else
.NOTPARALLEL:
endif

jars:
	-scripts/build-other-library $(OTHER_LIBRARIES)
	$(WITH_ALL_LIBRARIES) assemble

# The wheel's build hook runs `make jars`.
wheel:
	python3 -m pip wheel --verbose --no-deps --disable-pip-version-check --wheel-dir dist .

# Unlike `jars`, this fails if a library cannot be built.
release:
	rm -rf dist
	scripts/build-other-library $(OTHER_LIBRARIES)
	$(MAKE) wheel
	$(GRADLE) poms
	cd dist && sha256sum * > SHA256SUMS

publish: jars
	$(WITH_ALL_LIBRARIES) publishToMavenLocal

demo:
	$(GRADLE) jar$(LINE)
	$(RUN) demo$(LINE) --args=' $(OPTIONS)'

check:
	+$(SIDE_BY_SIDE) SPARK_LINES=$(SPARK) TESTS='$(CROSS_SECTION)'

test:
	+$(SIDE_BY_SIDE)

# The library comes first, since the Spark tests wait for it.
cargo-checks:
	$(if $(findstring -PnativeLibrary,$(GRADLE_FLAGS)),,scripts/build-library)
	$(LINT_RUST)
	cargo test $(TESTED_CRATES:%=--package=serac-%)

gradle-checks:
	$(GRADLE) $(ALL_FORKS) --continue $(SELECTION) lint $(SPARK_TESTS) $(if $(TESTS),,testComet)

test-one:
	$(if $(TESTS),,$(error Name a test, as in `make test-one TESTS=FilterTest`))
	$(GRADLE) $(SELECTION) test$(LINE)

test-long:
	$(if $(TESTS),,SERAC_FUZZ_ROUNDS=$(FUZZ_ROUNDS) cargo test --workspace)
	$(GRADLE) $(ALL_FORKS) --continue $(SELECTION) $(SPARK_TESTS) $(if $(TESTS),,testComet) \
		-Dserac.large=true -Dserac.files=10000 -Dserac.seed=$(SEED) -Dserac.rounds=$(ROUNDS)

test-cluster: wheel
	$(WITH_ALL_LIBRARIES) clusterTest$(LINE)

test-arm:
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64 \
		scripts/cross-toolchain cargo test --locked $(TESTED_CRATES:%=--package=serac-%)

test-stores:
	$(GRADLE) -Ptests=EmulatedStoresTest -Dserac.emulators=true test$(LINE)

test-upstream:
	$(GRADLE) upstreamTest $(SUITES:%=--tests '*%')

lint: lint-rust
	$(GRADLE) --continue lint

lint-rust:
	$(LINT_RUST)

format:
	cargo fmt --all
	$(GRADLE) format

bench: bench-kernels bench-reader bench-statements bench-comet bench-both bench-references bench-report

bench-kernels:
	cargo bench -p serac-benches

bench-reader:
	$(RUN) jmh$(LINE) --args='-foe true $(SCALE:%=-p scale=%) $(JMH_ARGS)'

bench-statements:
	$(RUN) bench$(LINE) --args=' $(OPTIONS)'

bench-comet:
	$(RUN) cometSpark41 --args=' --engine=comet --workloads=main $(OPTIONS)'

bench-both:
	$(RUN) cometSpark41 --args=' --engine=both --baseline=comet --workloads=tpch $(OPTIONS)'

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
