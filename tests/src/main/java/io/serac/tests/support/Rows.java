package io.serac.tests.support;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Fixture rows: lists of Iceberg's generic Java values, in which a struct is a list again. */
public final class Rows {
  private Rows() {}

  public static List<Object> row(Object... values) {
    return Arrays.asList(values);
  }

  /** Rows that are made as they are read, so that millions take no memory. */
  public static List<List<Object>> rows(int count, IntFunction<List<Object>> rowAt) {
    return new AbstractList<>() {
      @Override
      public List<Object> get(int index) {
        return rowAt.apply(index);
      }

      @Override
      public int size() {
        return count;
      }
    };
  }

  static Record toRecord(List<?> row, Types.StructType type) {
    if (row.size() != type.fields().size()) {
      throw new IllegalArgumentException(row + " does not fit " + type);
    }
    Record record = GenericRecord.create(type);
    for (int i = 0; i < row.size(); i++) {
      record.set(i, toGeneric(row.get(i), type.fields().get(i).type()));
    }
    return record;
  }

  private static Object toGeneric(Object value, Type type) {
    if (value instanceof List<?> fields && type.isStructType()) {
      return toRecord(fields, type.asStructType());
    } else if (value instanceof List<?> items) {
      List<Object> converted = new ArrayList<>();
      items.forEach(item -> converted.add(toGeneric(item, type.asListType().elementType())));
      return converted;
    } else if (value instanceof Map<?, ?> entries) {
      Types.MapType map = type.asMapType();
      Map<Object, Object> converted = new LinkedHashMap<>();
      entries.forEach(
          (k, v) -> converted.put(toGeneric(k, map.keyType()), toGeneric(v, map.valueType())));
      return converted;
    }
    return value;
  }
}
