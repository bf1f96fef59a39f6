package io.serac.spark.internal.spec;

import io.serac.spark.internal.error.UnsupportedException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A column, or a part of one.
 *
 * @param id what filters and splits call the field. Under Iceberg's rules, files store it too
 * @param required under Iceberg's rules, whether the field is never null. Under Spark's, whether a
 *     file that lacks the field must be left to Spark
 * @param initialDefault the value in files that are older than the field
 * @param storedId under Spark's rules, the id that files store. Without one, the name is matched
 */
public record Field(
    int id,
    String name,
    boolean required,
    FieldType type,
    @Nullable Literal initialDefault,
    @Nullable Integer storedId) {

  /** The deepest nesting of types: far above real use, and safe for recursion on a task's stack. */
  private static final int MAX_DEPTH = 100;

  /** The fields that have no parts, at or below this one. */
  public Stream<Field> leaves() {
    if (type instanceof FieldType.Struct struct) {
      return struct.fields().stream().flatMap(Field::leaves);
    } else if (type instanceof FieldType.Map map) {
      return map.keyAndValue().stream().flatMap(Field::leaves);
    }
    return type instanceof FieldType.List list ? list.element().leaves() : Stream.of(this);
  }

  /** Throws {@link UnsupportedException} if a field at {@code depth} is nested too deep. */
  public static void checkDepth(int depth) {
    if (depth > MAX_DEPTH) {
      throw new UnsupportedException("columns nest more than " + MAX_DEPTH + " deep");
    }
  }
}
