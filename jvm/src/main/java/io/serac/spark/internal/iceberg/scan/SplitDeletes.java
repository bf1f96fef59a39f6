package io.serac.spark.internal.iceberg.scan;

import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.iceberg.IcebergTypes;
import io.serac.spark.internal.iceberg.ListedFiles;
import io.serac.spark.internal.iceberg.PositionDeletes;
import io.serac.spark.internal.spec.Delete;
import io.serac.spark.internal.spec.Field;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** Translates all the delete files of one of Iceberg's scan tasks. */
public final class SplitDeletes {
  private SplitDeletes() {}

  /**
   * Groups the equality delete files that have the same key columns and are either all global (they
   * apply to every partition) or all limited to a partition.
   */
  private record KeySet(List<Integer> fieldIds, boolean isGlobal) {}

  /**
   * Translates {@code files}, which apply to {@code split}.
   *
   * @param version tells apart the versions of the table, if a scan reads several. Only splits of
   *     one version may share their deleted keys
   */
  public static List<Delete> of(
      TableRead read, FileScanTask split, List<DeleteFile> files, String version) {
    List<Delete> deletes = new ArrayList<>(PositionDeletes.of(files, split.file().location()));
    Map<KeySet, List<DeleteFile>> equalityFiles = new LinkedHashMap<>();
    for (DeleteFile file : files) {
      if (file.content() == FileContent.EQUALITY_DELETES) {
        equalityFiles.computeIfAbsent(keySet(read, file), keys -> new ArrayList<>()).add(file);
      }
    }
    equalityFiles.forEach((keys, same) -> deletes.add(equality(read, split, keys, same, version)));
    return deletes;
  }

  private static KeySet keySet(TableRead read, DeleteFile file) {
    List<Integer> fieldIds = file.equalityFieldIds();
    if (fieldIds == null || fieldIds.isEmpty()) {
      throw ListedFiles.corrupt(file, "the equality delete file is listed with no key columns");
    }
    PartitionSpec spec = read.table().specs().get(file.specId());
    return new KeySet(
        fieldIds.stream().distinct().sorted().toList(), spec != null && spec.isUnpartitioned());
  }

  private static Delete equality(
      TableRead read, FileScanTask split, KeySet keys, List<DeleteFile> files, String version) {
    // Server-side planning gives no sequence numbers. In that case exactly the listed delete files
    // apply, so only splits with the same list may share a hash table of deleted keys.
    Long dataSequence = split.file().dataSequenceNumber();
    boolean isOrdered =
        dataSequence != null && files.stream().allMatch(file -> file.dataSequenceNumber() != null);

    List<String> scope = new ArrayList<>(List.of(version, keys.fieldIds().toString()));
    if (!isOrdered) {
      files.stream().map(DeleteFile::location).sorted().forEach(scope::add);
    } else if (!keys.isGlobal()) {
      scope.add(Integer.toString(split.spec().specId()));
      scope.add(IcebergTypes.literal(split.spec().partitionType(), split.partition()).toString());
    }
    List<Field> key =
        IcebergTypes.fields(
            keys.fieldIds().stream().map(id -> keyField(read, id, files.get(0))).toList());
    List<Delete.EqualityFile> listed = new ArrayList<>();
    for (DeleteFile file : files) {
      long sequence = isOrdered ? file.dataSequenceNumber() : 1L;
      listed.add(new Delete.EqualityFile(ListedFiles.parquetFile(file), sequence));
    }
    return new Delete.Equality(
        scope, key, isOrdered ? split.file().dataSequenceNumber() : 0L, listed);
  }

  /** The top-level column that holds a key field, pruned to that field. */
  private static NestedField keyField(TableRead read, int id, DeleteFile file) {
    Schema schema =
        read.schemaWith(id)
            .orElseThrow(
                () -> ListedFiles.corrupt(file, "the table never had the key field " + id));
    if (!schema.findType(id).isPrimitiveType()) {
      throw new UnsupportedException("an equality delete's key is of type " + schema.findType(id));
    }
    return TypeUtil.select(schema, Set.of(id)).columns().get(0);
  }
}
