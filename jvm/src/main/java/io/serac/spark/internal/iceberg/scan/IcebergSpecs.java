package io.serac.spark.internal.iceberg.scan;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.iceberg.IcebergTypes;
import io.serac.spark.internal.iceberg.ListedFiles;
import io.serac.spark.internal.spec.Delete;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.Generated;
import io.serac.spark.internal.spec.Literal;
import io.serac.spark.internal.spec.ScanSpec;
import io.serac.spark.internal.spec.SplitSpec;
import io.serac.spark.internal.spec.VariantRules;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Partitioning;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.apache.iceberg.util.ArrayUtil;
import org.apache.iceberg.util.PartitionUtil;
import org.jspecify.annotations.Nullable;

/** Translates an Iceberg scan and its tasks into specs. */
public final class IcebergSpecs {
  private static final int ROW_ID = MetadataColumns.ROW_ID.fieldId();
  private static final int SEQUENCE_NUMBER = MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId();

  private IcebergSpecs() {}

  /** Tasks share decoded deletes if their scans have the same {@code id}. */
  static ScanSpec scan(String id, Table table, List<Field> fields, Settings settings) {
    String mapping = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    List<ScanSpec.MappedField> names =
        mapping == null ? null : mapped(NameMappingParser.fromJson(mapping).asMappedFields());
    return new ScanSpec(
        id,
        fields,
        settings.batchSize(),
        names,
        null,
        new VariantRules(settings.variants(), Map.of()));
  }

  private static List<ScanSpec.MappedField> mapped(@Nullable MappedFields fields) {
    if (fields == null) {
      return List.of();
    }
    return fields.fields().stream()
        .map(
            field ->
                new ScanSpec.MappedField(
                    field.id(), List.copyOf(field.names()), mapped(field.nestedMapping())))
        .toList();
  }

  static SplitSpec split(TableRead read, FileScanTask split) {
    return split(read, split, SplitDeletes.of(read, split, split.deletes(), ""), Map.of());
  }

  /** Translates {@code split} with these deletes in place of its own, and with more constants. */
  public static SplitSpec split(
      TableRead read, FileScanTask split, List<Delete> deletes, Map<Integer, Generated> constants) {
    Map<Integer, Generated> generated = generated(read, split);
    generated.putAll(constants);
    return new SplitSpec(
        ListedFiles.ref(split.file()),
        split.start(),
        split.length(),
        generated,
        deletes,
        listedRows(split));
  }

  /**
   * The manifests count a file's rows and not a split's, so the file's first split stands for all.
   */
  private static @Nullable Long listedRows(FileScanTask split) {
    if (split.file().recordCount() < 0) {
      return null;
    }
    List<Long> offsets = split.file().splitOffsets();
    // Iceberg cuts a file at its offsets only if they ascend, and otherwise from its first byte on.
    boolean isCutAtOffsets =
        offsets != null
            && !offsets.isEmpty()
            && ArrayUtil.isStrictlyAscending(ArrayUtil.toLongArray(offsets));
    boolean isFirst = split.start() == 0 || (isCutAtOffsets && split.start() == offsets.get(0));
    return isFirst ? split.file().recordCount() : 0;
  }

  /**
   * Says how to produce each column that is not simply read from the file, by field id. Constants
   * come from Iceberg's own code, so that they match what the installed release would return.
   */
  private static Map<Integer, Generated> generated(TableRead read, FileScanTask split) {
    Type wantedPartition = read.projection().findType(MetadataColumns.PARTITION_COLUMN_ID);
    StructType partitionType =
        wantedPartition == null ? null : Partitioning.partitionType(read.table());
    Map<Integer, @Nullable Object> constants =
        new HashMap<>(PartitionUtil.constantsMap(split, partitionType, (type, value) -> value));
    if (constants.get(MetadataColumns.PARTITION_COLUMN_ID) instanceof StructLike whole
        && wantedPartition != null
        && partitionType != null) {
      constants.put(
          MetadataColumns.PARTITION_COLUMN_ID,
          selectByName(whole, partitionType, wantedPartition.asStructType()));
    }

    Map<Integer, Generated> generated =
        lineage(split, constants.remove(ROW_ID), constants.remove(SEQUENCE_NUMBER));
    generated.put(MetadataColumns.ROW_POSITION.fieldId(), new Generated.Position());
    generated.put(MetadataColumns.IS_DELETED.fieldId(), new Generated.Deleted());
    constants.forEach(
        (id, value) -> {
          if (read.projection().findField(id) != null || isDeleteKey(split, id)) {
            Type type = read.schemaWith(id).orElseThrow().findType(id);
            generated.put(id, new Generated.Constant(IcebergTypes.literal(type, value)));
          }
        });
    return generated;
  }

  /**
   * Selects the wanted fields of {@code _partition}. They are matched by name, because a projection
   * gives them new ids.
   */
  private static StructLike selectByName(StructLike values, StructType type, StructType wanted) {
    GenericRecord selected = GenericRecord.create(wanted);
    for (NestedField field : wanted.fields()) {
      int position = type.fields().indexOf(type.field(field.name()));
      selected.setField(field.name(), values.get(position, Object.class));
    }
    return selected;
  }

  private static boolean isDeleteKey(FileScanTask split, int fieldId) {
    return split.deletes().stream()
        .map(DeleteFile::equalityFieldIds)
        .anyMatch(keys -> keys != null && keys.contains(fieldId));
  }

  private static Map<Integer, Generated> lineage(
      FileScanTask split, @Nullable Object firstRowId, @Nullable Object sequenceNumber) {
    Generated absent = new Generated.Constant(new Literal.Null());
    Map<Integer, Generated> lineage =
        new HashMap<>(Map.of(ROW_ID, absent, SEQUENCE_NUMBER, absent));
    if (firstRowId instanceof Long first) {
      lineage.put(ROW_ID, new Generated.RowId(first));
      if (sequenceNumber instanceof Long inherited) {
        lineage.put(
            SEQUENCE_NUMBER,
            new Generated.SequenceNumber(inherited, split.file().fileSequenceNumber()));
      }
    }
    return lineage;
  }
}
