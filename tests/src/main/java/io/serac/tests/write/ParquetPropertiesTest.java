package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.FileMetrics;
import io.serac.tests.write.support.ParquetFile;
import io.serac.tests.write.support.TwinTables;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.TableProperties;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.RowGroup;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each Parquet property that the native writer accepts shows in the files that it writes. */
class ParquetPropertiesTest {
  private static final String COLUMNS = "id bigint, few string, many string, s struct<n: bigint>";
  private static final String ROWS =
      """
      SELECT id, concat('value ', pmod(hash(id), 10)) few, concat('value ', pmod(hash(id), 1000)) many,
        named_struct('n', xxhash64(id)) s
      FROM range(0, 20000, 1, 1)
      """;

  private static TableBuilder table() {
    return TestTable.of(COLUMNS);
  }

  private static Commits write(TableBuilder table) {
    return TwinTables.of(table).comparedByDigest().write("INSERT INTO {t} " + ROWS);
  }

  private static Consumer<Commit> compressedWith(String codec) {
    return commit ->
        assertThat(commit.parquet().chunks())
            .extracting(chunk -> chunk.getMeta_data().getCodec().name())
            .containsOnly(codec.toUpperCase(Locale.ROOT));
  }

  @Test
  void defaults() {
    Commits commits = write(table());

    commits.each(compressedWith("zstd"));
    commits.assertSame(commit -> commit.parquet().footer().getKey_value_metadata());
    commits.each(
        commit -> {
          ParquetFile file = commit.parquet();
          assertThat(file.rowGroups()).hasSize(1);
          assertThat(file.dictionaryUse("few")).containsOnly(true);
          assertThat(file.bloomFilterBytes("id")).isZero();
          for (ColumnChunk chunk : file.chunks()) {
            assertThat(chunk.getColumn_index_length()).as("column index").isPositive();
            assertThat(chunk.getOffset_index_length()).as("offset index").isPositive();
            for (ParquetFile.Page page : file.pages(chunk.getMeta_data())) {
              assertThat(page.header().getType())
                  .isIn(PageType.DATA_PAGE, PageType.DICTIONARY_PAGE);
              assertThat(page.header().getCrc()).as("page checksum").isEqualTo(page.actualCrc());
            }
          }
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"uncompressed", "snappy", "GZIP", "lz4", "lz4_raw"})
  void codec(String codec) {
    write(table().property(TableProperties.PARQUET_COMPRESSION, codec)).each(compressedWith(codec));
  }

  @Test
  void anLz4PageMayBeLargerThanHadoopsBuffer() {
    TwinTables twins =
        TwinTables.of(Numbers.table().property(TableProperties.PARQUET_COMPRESSION, "lz4"));

    twins
        .write("INSERT INTO {t} SELECT id, sha2(string(id), 512) FROM range(0, 6000, 1, 1)")
        .each(
            commit ->
                assertThat(commit.parquet().dataPages("data"))
                    .anyMatch(page -> page.getUncompressed_page_size() > 512 << 10));
  }

  @ParameterizedTest
  @ValueSource(strings = {"zstd", "lz4"})
  void pagesOfVersion2(String codec) {
    Commits commits =
        write(
            table()
                .property("write.parquet.page-version", "v2")
                .property("write.parquet.dict-encoding-enabled.column.many", false)
                .property(TableProperties.PARQUET_COMPRESSION, codec));

    commits.assertSame(
        commit ->
            commit.parquet().chunks().stream()
                .map(chunk -> Set.copyOf(chunk.getMeta_data().getEncoding_stats()))
                .toList());
    assertThat(commits.serac().dataFile().fileSizeInBytes())
        .isCloseTo(commits.stock().dataFile().fileSizeInBytes(), withinPercentage(10));
  }

  @ParameterizedTest
  @CsvSource({
    "parquet.compression, snappy",
    "parquet.block.size, 1000",
    "parquet.block.row.count.limit, 1000",
    "parquet.page.size, 1000",
    "parquet.writer.version, v2",
    "write.parquet.row-group-limit, 1000"
  })
  void otherWritersPropertiesAreIgnoredAsOnStock(String property, String value) {
    Commits commits = write(table().property(property, value));

    commits.each(compressedWith("zstd"));
    commits.each(
        commit -> {
          assertThat(commit.parquet().rowGroups()).hasSize(1);
          assertThat(commit.parquet().dataPages("id"))
              .extracting(PageHeader::getType)
              .containsExactly(PageType.DATA_PAGE);
        });
  }

  @Test
  void codecOfTheSessionAndOfTheWrite() {
    TwinTables twins =
        TwinTables.of(Numbers.table()).with("spark.sql.iceberg.compression-codec", "snappy");
    String rows = TwinTables.numbers(0, 100);

    twins.write("INSERT INTO {t} " + rows).each(compressedWith("snappy"));
    twins
        .write(table -> Commands.append(table, rows, Map.of("compression-codec", "gzip")))
        .each(compressedWith("gzip"));
  }

  @ParameterizedTest
  @CsvSource({"zstd, 1, 15", "gzip, 1, 9"})
  void compressionLevel(String codec, int low, int high) {
    TestTable table =
        Numbers.table()
            .withoutDictionaries()
            .property(TableProperties.PARQUET_COMPRESSION, codec)
            .create();
    String insert =
        "INSERT INTO {t} SELECT 0, concat('word ', pmod(hash(id), 300), ' and ', pmod(hash(-id),"
            + " 7)) FROM range(0, 20000, 1, 1)";
    List<Long> sizes = new ArrayList<>();

    for (int level : List.of(low, high)) {
      table
          .iceberg()
          .updateProperties()
          .set(TableProperties.PARQUET_COMPRESSION_LEVEL, "" + level)
          .commit();
      sizes.add(Commit.natively(table, table.query(insert)).dataFile().fileSizeInBytes());
    }

    assertThat(sizes.get(1)).isLessThan(sizes.get(0) * 95 / 100);
  }

  /** Like S3FileIO, the second FileIO does not pass Hadoop's settings on to stock's codecs. */
  @ParameterizedTest
  @CsvSource({
    "org.apache.iceberg.hadoop.HadoopFileIO, true",
    "io.serac.tests.support.ObservedFileIo, false"
  })
  void zstdLevelInTheHadoopConfiguration(String fileIo, boolean isHonoured) {
    String level = "parquet.compression.codec.zstd.level";
    String catalog = "zstd_level_" + isHonoured;
    Spark.addCatalog(catalog, Map.of("io-impl", fileIo));
    TwinTables twins = TwinTables.of(() -> Numbers.table().create().through(catalog));
    Configuration hadoop = Spark.session().sparkContext().hadoopConfiguration();

    // So low a level leaves the 90 KB of values all but uncompressed.
    hadoop.setInt(level, -100_000);
    try {
      twins
          .write("INSERT INTO {t} " + TwinTables.numbers(0, 5000))
          .each(
              commit ->
                  assertThat(commit.dataFile().fileSizeInBytes() > 50_000).isEqualTo(isHonoured));
    } finally {
      hadoop.unset(level);
    }
  }

  @Test
  void rowGroupSize() {
    int target = 100_000;
    TableBuilder table =
        table()
            .property(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, target)
            .property(TableProperties.PARQUET_COMPRESSION, "uncompressed");

    write(table)
        .each(
            commit -> {
              List<RowGroup> groups = commit.parquet().rowGroups();
              assertThat(groups).hasSizeGreaterThan(2);
              assertThat(groups.subList(0, groups.size() - 1))
                  .allSatisfy(
                      group ->
                          assertThat(group.getTotal_compressed_size())
                              .isBetween(target / 2L, target * 5L / 4));
            });
  }

  @Test
  void rowsBetweenChecksOfTheRowGroupSize() {
    write(table().rowGroupRows(6000))
        .each(
            commit ->
                assertThat(commit.parquet().rowGroups())
                    .extracting(RowGroup::getNum_rows)
                    .containsExactly(6000L, 6000L, 6000L, 2000L));
  }

  @Test
  void pageSize() {
    int target = 16_000;

    write(table().withoutDictionaries().property(TableProperties.PARQUET_PAGE_SIZE_BYTES, target))
        .each(
            commit -> {
              for (String column : List.of("id", "many")) {
                assertThat(commit.parquet().dataPages(column))
                    .hasSizeBetween(8, 25)
                    .allSatisfy(
                        page ->
                            assertThat(page.getUncompressed_page_size())
                                .isLessThan(target * 5 / 4));
              }
            });
  }

  @Test
  void pageRowLimit() {
    write(table().pageRows(700))
        .each(
            commit -> {
              for (String column : List.of("id", "few", "s.n")) {
                assertThat(commit.parquet().dataPages(column))
                    .hasSize(29)
                    .allMatch(page -> page.getData_page_header().getNum_values() <= 700);
              }
            });
  }

  @Test
  void dictionarySize() {
    write(table().pageRows(1000).property(TableProperties.PARQUET_DICT_SIZE_BYTES, 2000))
        .each(
            commit -> {
              assertThat(commit.parquet().dictionaryUse("few")).containsOnly(true);
              assertThat(commit.parquet().dictionaryUse("many")).endsWith(false);
            });
  }

  @Test
  void dictionariesOff() {
    write(table().withoutDictionaries())
        .each(commit -> assertThat(commit.parquet().dictionaryUse("few")).containsOnly(false));
  }

  @Test
  void dictionaryOfOneColumn() {
    String few = "write.parquet.dict-encoding-enabled.column.few";

    ParquetFile off = write(table().property(few, false)).serac().parquet();
    ParquetFile on = write(table().withoutDictionaries().property(few, true)).serac().parquet();

    assertThat(off.dictionaryUse("few")).containsOnly(false);
    assertThat(off.dictionaryUse("many")).containsOnly(true);
    assertThat(on.dictionaryUse("few")).containsOnly(true);
    assertThat(on.dictionaryUse("many")).containsOnly(false);
  }

  @Test
  void statisticsOfOneColumn() {
    Commits commits = write(table().property("write.parquet.stats-enabled.column.s.n", false));

    FileMetrics.assertSame(commits);
    commits.each(
        commit -> {
          ColumnMetaData without = commit.parquet().chunk("s.n");
          assertThat(without.isSetStatistics() && without.getStatistics().isSetMax_value())
              .isFalse();
          assertThat(commit.parquet().chunk("id").getStatistics().isSetMax_value()).isTrue();
        });
  }

  @Test
  void bloomFilterSizes() {
    String prefix = "write.parquet.bloom-filter-";
    TableBuilder table =
        table()
            .withoutDictionaries()
            .property(prefix + "max-bytes", 1 << 17)
            .property(prefix + "enabled.column.id", true)
            .property(prefix + "enabled.column.few", false)
            .property(prefix + "enabled.column.many", true)
            .property(prefix + "ndv.column.many", 1000)
            .property(prefix + "enabled.column.s.n", true)
            .property(prefix + "ndv.column.s.n", 20_000)
            .property(prefix + "fpp.column.s.n", 0.0001)
            .property(prefix + "enabled.column.absent", true);

    Commits commits = write(table);

    assertThat(commits.serac().parquet().bloomFilterBytes("id")).isBetween(1 << 14, 1 << 17);
    commits.assertSame(
        commit -> Stream.of("few", "many", "s.n").map(commit.parquet()::bloomFilterBytes).toList());
  }

  @Test
  void bloomFilterSizeLimit() {
    TableBuilder table =
        table()
            .property(TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES, 1024)
            .property(TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX + "id", true);

    write(table)
        .each(commit -> assertThat(commit.parquet().bloomFilterBytes("id")).isEqualTo(1024));
  }
}
