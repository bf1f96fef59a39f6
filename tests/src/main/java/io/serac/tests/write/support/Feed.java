package io.serac.tests.write.support;

import io.serac.tests.support.TestTable;
import java.util.List;
import org.apache.iceberg.Schema;

/** The two ways in which rows reach the native writer. */
public enum Feed {
  /** Straight from a native scan. */
  BATCHES(""),
  /** Through an operator that knows only rows. */
  ROWS("/*+ COALESCE(1) */");

  private final String hint;

  Feed(String hint) {
    this.hint = hint;
  }

  /** The SQL that inserts every row of another table. */
  public String insertFrom(TestTable source) {
    return "INSERT INTO {t} SELECT " + hint + " * FROM " + source.name();
  }

  /** A table that holds these rows in one file, written by Iceberg's generic writer. */
  public static TestTable source(Schema schema, List<List<Object>> rows) {
    TestTable source = TestTable.of(schema).oneTask().create();
    source.append(rows);
    return source;
  }
}
