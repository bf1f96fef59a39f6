package io.serac.tests.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.spark.ConvertEqualityDeletes;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.List;
import java.util.stream.Stream;

/** What a conversion of equality deletes says that it did. */
record Conversion(long removedFiles, long scannedFiles, long rows, long vectors, long commits) {
  static final Conversion NOTHING = new Conversion(0, 0, 0, 0, 0);
  static final String PROCEDURE = "serac.system.convert_equality_deletes";
  static final String FILES_PER_COMMIT = "spark.serac.convert.filesPerCommit";

  static Statement call(TestTable table, String... arguments) {
    return table.query("CALL %s(%s)".formatted(PROCEDURE, Procedures.withTable(arguments)));
  }

  static Conversion run(TestTable table, String... arguments) {
    return of(call(table, arguments));
  }

  /** Gives each partition of a filled {@link Ledger} a commit of its own. */
  static Statement callByPartition(TestTable table) {
    return call(table).with(FILES_PER_COMMIT, 2);
  }

  static Conversion of(Statement call) {
    List<String> rows = call.run().rows();
    assertThat(rows).hasSize(1);
    long[] counts = Stream.of(rows.get(0).split(", ")).mapToLong(Long::parseLong).toArray();
    assertThat(counts).hasSize(5);
    return new Conversion(counts[0], counts[1], counts[2], counts[3], counts[4]);
  }

  static Conversion of(ConvertEqualityDeletes.Result result) {
    return new Conversion(
        result.removedEqualityDeleteFiles(),
        result.scannedDataFiles(),
        result.convertedRows(),
        result.addedDeletionVectors(),
        result.commits());
  }
}
