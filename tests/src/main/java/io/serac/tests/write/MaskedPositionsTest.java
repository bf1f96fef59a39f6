package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Settings;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.TwinTables;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A merge-on-read DELETE or UPDATE takes its positions from the scan, and builds no row. */
class MaskedPositionsTest {
  private static final String DELETE = "DELETE FROM {t} WHERE id % 10 = 3";
  private static final String UPDATE = "UPDATE {t} SET id = id + 1000 WHERE id % 10 = 4";

  private static TwinTables twins(TableBuilder table) {
    return TwinTables.ofNumbers(table, 3, 1000).with(Settings.BATCH_SIZE, 300);
  }

  @ParameterizedTest
  @CsvSource({"2, false, true", "2, true, false", "3, false, false", "3, true, true"})
  void bothCommandsStayInBatches(int version, boolean isPartitioned, boolean isAdaptive) {
    TableBuilder table = Numbers.table().version(version).rowGroupRows(400).taskPerRowGroup();
    TwinTables twins =
        twins(isPartitioned ? table.partitionedBy(spec -> spec.truncate("id", 2000)) : table)
            .with(Settings.ADAPTIVE, isAdaptive);
    if (version == 3) {
      twins.comparedBy("SELECT *, _row_id, _last_updated_sequence_number FROM {t}");
    }

    for (String command : List.of(DELETE, UPDATE, UPDATE)) {
      Commits commits = twins.write(command);

      assertThat(commits.serac().metric(Commit.MASKED_POSITIONS)).isEqualTo(300);
      assertThat(commits.serac().metric(Commit.COLUMNAR_ROWS))
          .isEqualTo(command.equals(UPDATE) ? 300 : 0);
      commits.assertSame(commit -> commit.dataFiles().size());
      commits.assertSame(commit -> commit.deleteFiles().size());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE {t} SET data = md5(data) WHERE id % 10 = 4",
        "UPDATE {t} SET data = 'x' WHERE id IN (SELECT id * 10 FROM range(300))",
        "UPDATE {t} SET data = (SELECT string(max(r.id)) FROM range(9) r) WHERE reverse(data) LIKE"
            + " '4%'"
      })
  void rowsThatSparkComputesAreShuffledInBatchesToo(String update) {
    TwinTables twins = twins(Numbers.table()).comparedBy("SELECT *, _row_id FROM {t}");

    Commit commit = twins.write(update).serac();

    assertThat(commit.metric(Commit.SHUFFLED_ROWS)).isEqualTo(300);
    assertThat(commit.metric(Commit.POSITIONS_DELETED)).isEqualTo(300);
  }

  @Test
  void theSwitchKeepsRows() {
    TwinTables twins = twins(Numbers.table()).with("spark.serac.batchWrite.enabled", false);

    assertThat(twins.write(DELETE).serac().metric(Commit.MASKED_POSITIONS)).isZero();
    assertThat(twins.write(UPDATE).serac().metric(Commit.MASKED_POSITIONS)).isZero();
  }

  @Test
  void anUpdateOfASortedTableKeepsSparksPlan() {
    TwinTables twins = twins(Numbers.table()).prepare("ALTER TABLE {t} WRITE ORDERED BY data");

    Commit commit = twins.write(UPDATE).serac();

    assertThat(commit.run().plan())
        .contains("[LeftToSpark: the updated rows are not just distributed by hash]");
  }
}
