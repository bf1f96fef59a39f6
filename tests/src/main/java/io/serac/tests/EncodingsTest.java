package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.ForeignParquet;
import io.serac.tests.support.ParquetFooter;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.parquet.bytes.ByteBufferAllocator;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.bytestreamsplit.ByteStreamSplitValuesWriter;
import org.apache.parquet.column.values.deltalengthbytearray.DeltaLengthByteArrayValuesWriter;
import org.apache.parquet.column.values.factory.DefaultV1ValuesWriterFactory;
import org.apache.parquet.column.values.factory.DefaultV2ValuesWriterFactory;
import org.apache.parquet.column.values.factory.ValuesWriterFactory;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every Parquet encoding in both page versions, against Spark's own Parquet reader. */
class EncodingsTest {
  private static final String COLUMNS =
      "id int, flag boolean, big bigint, single float, wide double, text string,"
          + " money decimal(20, 2), items array<string>";
  private static final String FIELDS =
      """
      required int32 id = 1;
      optional boolean flag = 2;
      optional int64 big = 3;
      optional float single = 4;
      optional double wide = 5;
      optional binary text (STRING) = 6;
      optional fixed_len_byte_array(9) money (DECIMAL(20, 2)) = 7;
      optional group items (LIST) = 8 { repeated group list { optional binary element (STRING) = 9; } }
      """;

  static List<Arguments> encodingsAndPageVersions() {
    return Stream.of(
            Encoding.PLAIN,
            Encoding.PLAIN_DICTIONARY,
            Encoding.RLE_DICTIONARY,
            Encoding.DELTA_BYTE_ARRAY,
            Encoding.DELTA_LENGTH_BYTE_ARRAY,
            Encoding.BYTE_STREAM_SPLIT)
        .flatMap(encoding -> Stream.of(WriterVersion.values()).map(v -> Arguments.of(encoding, v)))
        .toList();
  }

  @ParameterizedTest
  @MethodSource("encodingsAndPageVersions")
  void maskedAndFiltered(Encoding encoding, WriterVersion pages) {
    ParquetProperties.Builder properties =
        ParquetProperties.builder()
            .withWriterVersion(pages)
            .withDictionaryEncoding(encoding.name().endsWith("DICTIONARY"))
            .withValuesWriterFactory(new Writers(encoding));
    Path file = new ForeignParquet(FIELDS, properties).write(1000, EncodingsTest::fill);
    TestTable table = TestTable.of(COLUMNS).create();
    // Single rows, a run inside a page, and a run across pages.
    table.deletePositions(table.register(file), p -> p % 11 == 0 || p / 40 == 3 || p / 170 == 4);
    String live = "NOT (id % 11 = 0 OR id DIV 40 = 3 OR id DIV 170 = 4)";

    assertThat(ParquetFooter.chunks(file))
        .anyMatch(chunk -> chunk.getMeta_data().getEncodings().contains(encoding));
    for (String filter : List.of("true", "text > 'shared prefix 5' AND id > 50")) {
      Statement oracle =
          Statement.of(
                  "Spark's own reader",
                  () ->
                      Spark.session()
                          .read()
                          .schema(COLUMNS)
                          .parquet(file.toString())
                          .where(live)
                          .where(filter))
              .with("spark.sql.parquet.enableVectorizedReader", false);
      table
          .query("SELECT * FROM {t} WHERE " + filter)
          .with(Settings.BATCH_SIZE, 64)
          .assertSameAs(oracle);
    }
  }

  private static void fill(Group row, int id) {
    row.add("id", id);
    boolean inPageOfNulls = id / 100 == 3;
    if (inPageOfNulls || id % 7 == 0) {
      return;
    }
    int value = id % 9;
    byte[] money = new byte[9];
    money[1] = (byte) value;
    row.append("flag", value > 2)
        .append("big", value % 2 == 0 ? Long.MIN_VALUE + value : Long.MAX_VALUE - value)
        .append("single", value / 3f)
        .append("wide", value == 0 ? Double.NaN : value / -7.0)
        .append("text", value == 0 ? "" : "shared prefix " + value)
        .append("money", Binary.fromConstantByteArray(money));
    Group items = row.addGroup("items");
    for (int i = 0; i < value % 4; i++) {
      items.addGroup("list").add("element", "item " + i);
    }
  }

  /**
   * Uses an encoding for the types that it fits. Parquet's second set of defaults adds RLE for
   * booleans and DELTA_BINARY_PACKED for integers.
   */
  private static final class Writers implements ValuesWriterFactory {
    private static final int BUFFER = 1024;
    private static final ByteBufferAllocator HEAP = new HeapByteBufferAllocator();

    private final Encoding encoding;
    private final ValuesWriterFactory defaults;

    Writers(Encoding encoding) {
      this.encoding = encoding;
      this.defaults =
          encoding.name().startsWith("PLAIN")
              ? new DefaultV1ValuesWriterFactory()
              : new DefaultV2ValuesWriterFactory();
    }

    @Override
    public void initialize(ParquetProperties properties) {
      defaults.initialize(properties);
    }

    @Override
    public ValuesWriter newValuesWriter(ColumnDescriptor column) {
      return switch (encoding + " " + column.getPrimitiveType().getPrimitiveTypeName()) {
        case "DELTA_LENGTH_BYTE_ARRAY BINARY" ->
            new DeltaLengthByteArrayValuesWriter(BUFFER, BUFFER, HEAP);
        case "BYTE_STREAM_SPLIT FLOAT" ->
            new ByteStreamSplitValuesWriter.FloatByteStreamSplitValuesWriter(BUFFER, BUFFER, HEAP);
        case "BYTE_STREAM_SPLIT DOUBLE" ->
            new ByteStreamSplitValuesWriter.DoubleByteStreamSplitValuesWriter(BUFFER, BUFFER, HEAP);
        default -> defaults.newValuesWriter(column);
      };
    }
  }
}
