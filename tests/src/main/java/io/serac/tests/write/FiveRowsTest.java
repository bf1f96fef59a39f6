package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The life of a small merge-on-read table, from end to end. Start reading here. */
class FiveRowsTest {
  private static final String TABLE = Spark.CATALOG + ".db.peaks";

  @Test
  void insertDeleteAndUpdate() {
    write(
        """
        CREATE TABLE {t} (id int, name string) USING iceberg TBLPROPERTIES (
          'format-version' = '3',
          'write.delete.mode' = 'merge-on-read',
          'write.update.mode' = 'merge-on-read')
        """);
    write(
        """
        INSERT INTO {t} SELECT /*+ COALESCE(1) */ *
        FROM VALUES (1, 'Eiger'), (2, 'Denali'), (3, 'Aoraki'), (4, 'Kenya'), (5, 'Fuji')
        """);
    write("DELETE FROM {t} WHERE id = 2");
    write("UPDATE {t} SET name = 'Batian' WHERE id = 4");

    // The updated row keeps its id, and takes the sequence number of the third commit.
    assertThat(read("SELECT id, name, _row_id, _last_updated_sequence_number FROM {t}"))
        .containsExactlyInAnyOrder(
            "1, 'Eiger', 0, 1", "3, 'Aoraki', 2, 1", "4, 'Batian', 3, 3", "5, 'Fuji', 4, 1");

    // The update's deletion vector has replaced the delete's, and holds both positions.
    assertThat(
            read(
                """
                SELECT sum(added_delete_files_count), sum(existing_delete_files_count),
                  sum(deleted_delete_files_count)
                FROM {t}.manifests
                """))
        .containsExactly("1, 0, 1");
    assertThat(read("SELECT file_format, record_count FROM {t}.delete_files"))
        .containsExactly("'PUFFIN', 2");

    assertThat(
            read("SELECT operation FROM {t}.snapshots WHERE summary['serac.version'] IS NOT NULL"))
        .containsExactlyInAnyOrder("'append'", "'delete'", "'overwrite'");
  }

  /** In strict mode, which fails a write that Serac would leave to stock. */
  private static void write(String command) {
    Statement.sql(command.replace("{t}", TABLE)).with(Settings.STRICT, true).run();
  }

  /** With Serac off. */
  private static List<String> read(String query) {
    return Statement.sql(query.replace("{t}", TABLE)).runStock().rows();
  }
}
