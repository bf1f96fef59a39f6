package io.serac.tests.write.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.IcebergRelease;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.util.ByteBuffers;

/** What the manifest says of a data file, in a form that shows where two writers differ. */
public final class FileMetrics {
  private FileMetrics() {}

  /** A line for each metric of each column. Of the sizes, only their presence can agree. */
  public static List<String> of(Schema schema, ContentFile<?> file) {
    List<String> lines = new ArrayList<>(List.of("rows " + file.recordCount()));
    describe(schema, "size", file.columnSizes(), size -> size > 0, lines);
    describe(schema, "values", file.valueCounts(), count -> count, lines);
    describe(schema, "nulls", file.nullValueCounts(), count -> count, lines);
    describe(schema, "NaNs", file.nanValueCounts(), count -> count, lines);
    describe(schema, "lower", file.lowerBounds(), FileMetrics::hex, lines);
    describe(schema, "upper", file.upperBounds(), FileMetrics::hex, lines);
    return lines;
  }

  /** Checks the one new data file of each twin. */
  public static void assertSame(Commits commits) {
    Schema schema = commits.stock().table().schema();
    assertThat(comparable(schema, commits.serac().dataFile()))
        .containsExactlyInAnyOrderElementsOf(comparable(schema, commits.stock().dataFile()));
  }

  /** Before 1.12, stock does not count a float whose struct is null, as a value or as a null. */
  private static List<String> comparable(Schema schema, DataFile file) {
    List<String> lines = of(schema, file);
    if (IcebergRelease.isBefore("1.12")) {
      for (int id : TypeUtil.indexParents(schema.asStruct()).keySet()) {
        TypeID type = schema.findType(id).typeId();
        if (type == TypeID.FLOAT || type == TypeID.DOUBLE) {
          lines.removeIf(line -> line.matches("(values|nulls) of .* \\(" + id + "\\): .*"));
        }
      }
    }
    return lines;
  }

  private static <T> void describe(
      Schema schema,
      String metric,
      Map<Integer, T> byId,
      Function<T, Object> text,
      List<String> lines) {
    if (byId != null) {
      byId.forEach(
          (id, value) ->
              lines.add(
                  "%s of %s (%d): %s"
                      .formatted(metric, schema.findColumnName(id), id, text.apply(value))));
    }
  }

  private static String hex(ByteBuffer bytes) {
    return HexFormat.of().formatHex(ByteBuffers.toByteArray(bytes));
  }
}
