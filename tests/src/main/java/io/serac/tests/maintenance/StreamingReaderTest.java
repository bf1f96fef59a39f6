package io.serac.tests.maintenance;

import static io.serac.tests.maintenance.Compaction.REWRITE_ALL;
import static io.serac.tests.maintenance.Procedures.options;
import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.serac.tests.support.Scratch;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;

/** What the snapshots of maintenance mean to Iceberg's streaming reader. */
class StreamingReaderTest {
  private static final String SKIP_DELETES = "streaming-skip-delete-snapshots";
  private static final String SKIP_OVERWRITES = "streaming-skip-overwrite-snapshots";

  @Test
  void readerThatSkipsUpsertsMustSkipDeletesToo() throws Exception {
    Ledger ledger = Ledger.partitioned();
    TestTable table = ledger.table();
    List<String> appended = new ArrayList<>(ledger.rows());
    Conversion.run(ledger.upsert("new", 1).table());
    Compaction.of(table, Compaction.call(table, options(REWRITE_ALL)));
    table.append(List.of(row(300L, 3, "later")));
    appended.add("300, 3, 'later'");

    assertThatThrownBy(() -> stream(table, SKIP_OVERWRITES))
        .hasStackTraceContaining("Cannot process delete snapshot");
    assertThat(stream(table, SKIP_OVERWRITES, SKIP_DELETES))
        .containsExactlyInAnyOrderElementsOf(appended);
  }

  @Test
  void readerThatSkipsDeletesMustSkipOverwritesToo() {
    TestTable table = Ledger.partitioned().deleteKeysGlobally(1, 299).table();
    Conversion.callByPartition(table).run();

    assertThatThrownBy(() -> stream(table, SKIP_DELETES))
        .hasStackTraceContaining("Cannot process overwrite snapshot");
  }

  private static List<String> stream(TestTable table, String... options) throws Exception {
    DataStreamReader reader = Spark.session().readStream();
    Stream.of(options).forEach(option -> reader.option(option, true));
    reader
        .table(table.name())
        .writeStream()
        .format("memory")
        .queryName("maintained")
        .option("checkpointLocation", Scratch.newPath("checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
    return Statement.sql("SELECT * FROM maintained").run().rows();
  }
}
