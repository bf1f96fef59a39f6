package io.serac.spark.internal.fallback;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The parts of one native write that stay with Spark or Iceberg, each with its reason. */
public final class LeftToSpark {
  private final Settings settings;
  private final Supplier<String> work;
  private final Set<String> reasons = new LinkedHashSet<>();

  public LeftToSpark(Settings settings, Supplier<String> work) {
    this.settings = settings.forOptionalPaths();
    this.work = work;
  }

  /** Leaves a part to stock, unless {@code strict=all} forbids it. */
  public void add(UnsupportedException refusal) {
    add("", refusal);
  }

  /** The same, with words that go before the reason. */
  public void add(String lead, UnsupportedException refusal) {
    settings.allowFallback("a part of " + work.get(), refusal);
    note(lead + refusal.reason());
  }

  /** Records a reason that strict mode allows, such as the choice between two native paths. */
  public void note(String reason) {
    reasons.add(reason);
  }

  public String reasons() {
    return String.join(", ", reasons);
  }

  public List<Report.Entry> reportEntries(String table) {
    return reasons.stream()
        .map(reason -> new Report.Entry(table, "part of a write", reason))
        .toList();
  }

  /** What {@code EXPLAIN} shows before the write. */
  public String labels() {
    return reasons.stream()
        .map(reason -> "[LeftToSpark: " + reason + "] ")
        .collect(Collectors.joining());
  }
}
