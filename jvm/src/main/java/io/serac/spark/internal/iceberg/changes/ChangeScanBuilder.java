package io.serac.spark.internal.iceberg.changes;

import java.util.List;
import org.apache.iceberg.ChangelogUtil;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;
import org.apache.spark.sql.types.StructType;

/** Collects the columns and the conditions that Spark pushes into a read of the feed. */
final class ChangeScanBuilder
    implements SupportsPushDownRequiredColumns, SupportsPushDownV2Filters {
  private final Feed feed;
  private Schema projection;
  private List<Predicate> predicates = List.of();

  ChangeScanBuilder(Feed feed) {
    this.feed = feed;
    this.projection =
        feed.project(SparkSchemaUtil.convert(ChangelogUtil.changelogSchema(feed.columns())));
  }

  @Override
  public void pruneColumns(StructType wanted) {
    projection = feed.project(wanted);
  }

  /** Returns them all, so that Spark tests each one again. */
  @Override
  public Predicate[] pushPredicates(Predicate[] pushed) {
    predicates = List.of(pushed);
    return pushed;
  }

  @Override
  public Predicate[] pushedPredicates() {
    return predicates.toArray(Predicate[]::new);
  }

  @Override
  public Scan build() {
    return new ChangeScan(feed, feed.history()::ofBatch, projection, predicates);
  }
}
