package io.serac.spark.internal.iceberg.changes;

import io.serac.spark.internal.spec.SpecCodec;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.apache.iceberg.Table;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.jspecify.annotations.Nullable;

/**
 * How far a stream has read the feed. Spark stores it in the checkpoint, as docs/changes.md says.
 */
final class ChangeOffset extends Offset {
  private static final int VERSION = 1;

  /**
   * The stored form.
   *
   * @param snapshotId the last snapshot that was read, or null if none was
   * @param commits how many commits that may change rows the stream has read
   */
  public record Stored(int version, String tableUuid, @Nullable Long snapshotId, int commits) {}

  private final Stored stored;

  ChangeOffset(Table table, @Nullable Long snapshotId, int commits) {
    this.stored = new Stored(VERSION, table.uuid().toString(), snapshotId, commits);
  }

  /** Reads an offset from a checkpoint, which must be of the feed of {@code table}. */
  static ChangeOffset parse(String json, Table table) {
    String refusal =
        "The checkpoint's offset %s is not of the change feed of %s, since %s. Give this stream a"
            + " checkpoint of its own";
    Stored stored;
    try {
      stored = SpecCodec.decode(json.getBytes(StandardCharsets.UTF_8), Stored.class);
    } catch (UncheckedIOException e) {
      throw new IllegalArgumentException(
          refusal.formatted(json, table.name(), "another source or a later Serac wrote it"), e);
    }
    if (stored.version() != VERSION) {
      throw new IllegalArgumentException(
          refusal.formatted(json, table.name(), "a later Serac wrote it"));
    } else if (!table.uuid().toString().equals(stored.tableUuid())) {
      throw new IllegalArgumentException(
          refusal.formatted(json, table.name(), "that table's id is " + table.uuid()));
    }
    return new ChangeOffset(table, stored.snapshotId(), stored.commits());
  }

  @Nullable Long snapshotId() {
    return stored.snapshotId();
  }

  int commits() {
    return stored.commits();
  }

  @Override
  public String json() {
    return new String(SpecCodec.encode(stored), StandardCharsets.UTF_8);
  }
}
