package io.serac.spark.internal.iceberg.scan;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.spark.internal.Json;
import io.serac.spark.internal.bridge.UnsupportedException;
import io.serac.spark.internal.iceberg.FileJson;
import io.serac.spark.internal.iceberg.SchemaJson;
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

/** A split's delete files, as the native {@code deletes} module reads them. */
final class DeletesJson {
  private DeletesJson() {}

  /** Equality delete files with the same key columns and the same reach. */
  private record KeySet(List<Integer> fieldIds, boolean isGlobal) {}

  static ObjectNode of(TableRead read, FileScanTask split) {
    ObjectNode json = FileJson.positionDeletes(split.deletes(), split.file().location());
    Map<KeySet, List<DeleteFile>> equalityFiles = new LinkedHashMap<>();
    for (DeleteFile file : split.deletes()) {
      if (file.content() == FileContent.EQUALITY_DELETES) {
        equalityFiles.computeIfAbsent(keySet(read, file), keys -> new ArrayList<>()).add(file);
      }
    }
    ArrayNode equality = json.putArray("equality");
    equalityFiles.forEach((keys, files) -> equality.add(equality(read, split, keys, files)));
    return json;
  }

  private static KeySet keySet(TableRead read, DeleteFile file) {
    List<Integer> fieldIds = file.equalityFieldIds();
    if (fieldIds == null || fieldIds.isEmpty()) {
      throw FileJson.corrupt(file, "the equality delete file is listed with no key columns");
    }
    PartitionSpec spec = read.table().specs().get(file.specId());
    return new KeySet(
        fieldIds.stream().distinct().sorted().toList(), spec != null && spec.isUnpartitioned());
  }

  private static ObjectNode equality(
      TableRead read, FileScanTask split, KeySet keys, List<DeleteFile> files) {
    // Server-side planning gives no sequence numbers. Then exactly these files apply, so only
    // splits with the same list may share a table.
    Long dataSequence = split.file().dataSequenceNumber();
    boolean isOrdered =
        dataSequence != null && files.stream().allMatch(file -> file.dataSequenceNumber() != null);

    ArrayNode scope = Json.array().add(keys.fieldIds().toString());
    if (!isOrdered) {
      files.stream().map(DeleteFile::location).sorted().forEach(scope::add);
    } else if (!keys.isGlobal()) {
      scope.add(split.spec().specId());
      scope.add(SchemaJson.literal(split.spec().partitionType(), split.partition()));
    }
    ObjectNode json = Json.object().put("scope", scope.toString());
    json.put("data_sequence", isOrdered ? split.file().dataSequenceNumber() : 0L);
    json.set(
        "key",
        SchemaJson.fields(
            keys.fieldIds().stream().map(id -> keyField(read, id, files.get(0))).toList()));
    ArrayNode listed = json.putArray("files");
    for (DeleteFile file : files) {
      long sequence = isOrdered ? file.dataSequenceNumber() : 1L;
      listed.addObject().put("sequence", sequence).set("delete", FileJson.deleteFile(file));
    }
    return json;
  }

  /** The top-level column that holds a key field, pruned to that field. */
  private static NestedField keyField(TableRead read, int id, DeleteFile file) {
    Schema schema =
        read.schemaWith(id)
            .orElseThrow(() -> FileJson.corrupt(file, "the table never had the key field " + id));
    if (!schema.findType(id).isPrimitiveType()) {
      throw new UnsupportedException("an equality delete's key is of type " + schema.findType(id));
    }
    return TypeUtil.select(schema, Set.of(id)).columns().get(0);
  }
}
