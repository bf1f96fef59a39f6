package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.bridge.NativeWriter;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.SparkTypes;
import io.serac.spark.internal.expression.SparkValues;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.ParquetOptions;
import io.serac.spark.internal.spec.ParquetOptions.Codec;
import io.serac.spark.internal.spec.WriteSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Job;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * How a write's files are encoded. Delta's own file format resolves the settings into Hadoop's
 * configuration, from which they are read here. An unknown Parquet setting leaves the write to
 * Delta, so that none is silently ignored.
 */
final class ParquetFormat {
  private static final String SPARK = "spark.sql.parquet.";
  private static final String TIMESTAMP_TYPE = SPARK + "outputTimestampType";
  private static final String WRITER_VERSION = "parquet.writer.version";

  /** The starts of the keys that change nothing in a file, or only where exactly a page ends. */
  private static final List<String> IGNORED =
      List.of(
          "parquet.enable.summary-metadata",
          "parquet.filter.",
          "parquet.hadoop.vectored.",
          "parquet.page.size.row.check.",
          "parquet.page.verify-checksum.",
          "parquet.read.",
          "parquet.summary.",
          "parquet.write.support.class");

  private final Map<String, String> unread = new TreeMap<>();
  private final SparkSession session;
  private final WriteColumns columns;
  private final Job job;
  private final OutputWriterFactory stockWriters;
  private final List<Field> fields;
  private final WriteSpec.SparkFiles files;
  private final ParquetOptions options;

  /** Throws {@link UnsupportedException} if Delta has to write the files. */
  ParquetFormat(NativeTransaction transaction, WriteRequest request, WriteColumns columns) {
    this.session = request.rows().sparkSession();
    this.columns = columns;
    StructType stored =
        WriteColumns.schemaOf(
            transaction.storesPartitionColumns() ? columns.written() : columns.data());
    requireSupport(request, columns.schema());
    this.job = newJob(transaction);
    Configuration hadoop = job.getConfiguration();

    FileFormat format =
        transaction.deltaLog().fileFormat(transaction.protocol(), transaction.metadata());
    StructType data = WriteColumns.schemaOf(columns.data());
    if (data.isEmpty()
        || !Arrays.stream(data.fields())
            .allMatch(field -> format.supportDataType(field.dataType()))) {
      throw new UnsupportedException("Parquet cannot store the columns");
    }
    DataSourceUtils.checkFieldNames(format, data);
    Map<String, String> compression =
        request.option("compression").map(codec -> Map.of("compression", codec)).orElse(Map.of());
    this.stockWriters = format.prepareWrite(session, job, Scala.map(compression), stored);

    hadoop.forEach(
        entry -> {
          if (entry.getKey().startsWith("parquet.") || entry.getKey().startsWith("zlib.")) {
            unread.put(entry.getKey(), entry.getValue());
          }
        });
    long maxRows =
        request
            .option("maxRecordsPerFile")
            .map(Long::parseLong)
            .orElse(session.sessionState().conf().maxRecordsPerFile());
    this.fields =
        SparkTypes.fieldsToWrite(
            columns.schema(), hadoop.getBoolean(SPARK + "fieldId.write.enabled", true));
    this.files =
        new WriteSpec.SparkFiles(
            stored.size(),
            maxRows > 0 ? maxRows : null,
            hadoop.get(TIMESTAMP_TYPE).equals("INT96"));
    this.options = readOptions(stored);
  }

  private Job newJob(NativeTransaction transaction) {
    Map<String, String> properties = new HashMap<>();
    transaction.metadata().configuration().foreach(entry -> properties.put(entry._1(), entry._2()));
    transaction.deltaLog().options().foreach(entry -> properties.put(entry._1(), entry._2()));
    Configuration hadoop = session.sessionState().newHadoopConfWithOptions(Scala.map(properties));
    if (!hadoop.get("delta.parquet.format.version", "1.").startsWith("1.")) {
      throw new UnsupportedException("the table asks for version 2 of Parquet");
    }
    try {
      return Job.getInstance(hadoop);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void requireSupport(WriteRequest request, StructType schema) {
    for (String key : List.of(WRITER_VERSION, TIMESTAMP_TYPE)) {
      if (request.option(key).isPresent()) {
        throw refusal(key, request.option(key).get());
      }
    }
    Map.of(
            TIMESTAMP_TYPE,
            "TIMESTAMP_MILLIS",
            SPARK + "writeLegacyFormat",
            "true",
            SPARK + "datetimeRebaseModeInWrite",
            "LEGACY",
            SPARK + "int96RebaseModeInWrite",
            "LEGACY")
        .forEach(
            (key, refused) -> {
              if (session.conf().get(key).trim().equalsIgnoreCase(refused)) {
                throw refusal(key, refused);
              }
            });
    for (StructField column : schema.fields()) {
      if (column.dataType().existsRecursively(ParquetFormat::isForeign)) {
        throw new UnsupportedException("a column has type " + column.dataType().simpleString());
      }
    }
  }

  private static boolean isForeign(DataType type) {
    return !(SparkValues.isNative(type)
        || type instanceof StructType
        || type instanceof ArrayType
        || type instanceof MapType);
  }

  private ParquetOptions readOptions(StructType stored) {
    String version = take(WRITER_VERSION, "v1");
    if (!version.matches("v1|PARQUET_1_0")) {
      throw refusal(WRITER_VERSION, version);
    }
    boolean dictionary = Boolean.parseBoolean(take("parquet.enable.dictionary", "true"));
    ParquetOptions read =
        new ParquetOptions(
            codec(),
            ParquetOptions.PageVersion.V1,
            positive("parquet.block.size", 128 << 20),
            /* minCheckRows= */ 100,
            /* maxCheckRows= */ 10_000,
            positive("parquet.page.size", 1 << 20),
            positive("parquet.page.row.count.limit", 20_000),
            positive("parquet.dictionary.page.size", 1 << 20),
            Map.of(),
            new ParquetOptions.ColumnOptions(dictionary, true, null),
            // From the version, Spark's reader knows that dates are in today's calendar.
            Map.of(
                "org.apache.spark.version", org.apache.spark.package$.MODULE$.SPARK_VERSION_SHORT(),
                "org.apache.spark.sql.parquet.row.metadata", stored.json()));
    unread.forEach(
        (key, value) -> {
          if (IGNORED.stream().noneMatch(key::startsWith)) {
            throw refusal(key, value);
          }
        });
    return read;
  }

  private Codec codec() {
    int zstdLevel = positive("parquet.compression.codec.zstd.level", 3);
    String codec = take("parquet.compression", "");
    return switch (codec) {
      case "UNCOMPRESSED", "SNAPPY", "LZ4", "LZ4_RAW" -> Codec.Simple.valueOf(codec);
      case "GZIP" -> new Codec.Gzip(6);
      case "ZSTD" -> new Codec.Zstd(Math.min(zstdLevel, 22));
      default -> throw refusal("compression", codec);
    };
  }

  private String take(String key, String fallback) {
    return Objects.requireNonNullElse(unread.remove(key), fallback);
  }

  private int positive(String key, int fallback) {
    String text = take(key, Integer.toString(fallback));
    int number = NumberUtils.toInt(text, 0);
    if (number < 1) {
      throw refusal(key, text);
    }
    return number;
  }

  private static UnsupportedException refusal(String key, String value) {
    return new UnsupportedException("the native writer does not support " + key + "=" + value);
  }

  Job job() {
    return job;
  }

  /** Knows the extension of a file's name. */
  OutputWriterFactory stockWriters() {
    return stockWriters;
  }

  int rowGroupBytes() {
    return options.rowGroupBytes();
  }

  /** One for each of the writer's columns. */
  List<Field> fields() {
    return fields;
  }

  CalendarCheck calendarCheck() {
    return CalendarCheck.of(fields.subList(0, files.storedFields()), files.int96(), session);
  }

  Encoded<WriteSpec> specFor(boolean isClustered) {
    List<WriteSpec.PartitionField> partitioning =
        fields.stream()
            .skip(columns.data().size())
            .map(
                field ->
                    new WriteSpec.PartitionField(field.id(), WriteSpec.Transform.Simple.IDENTITY))
            .toList();
    Encoded<WriteSpec> spec =
        Encoded.of(
            new WriteSpec(fields, partitioning, !isClustered, Long.MAX_VALUE, options, files));
    NativeWriter.check(spec);
    return spec;
  }
}
