package io.serac.spark.internal.iceberg;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.spark.internal.Json;
import io.serac.spark.internal.bridge.CorruptFileException;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;

/** Files that a manifest lists, as the native core reads them. */
public final class FileJson {
  private FileJson() {}

  public static ObjectNode file(ContentFile<?> file) {
    return Json.object().put("path", file.location()).put("size", file.fileSizeInBytes());
  }

  /** The deletion vectors and position delete files among the deletes of {@code dataFile}. */
  public static ObjectNode positionDeletes(Iterable<DeleteFile> deletes, String dataFile) {
    ObjectNode json = Json.object();
    ArrayNode vectors = json.putArray("vectors");
    ArrayNode positionFiles = json.putArray("position_files");
    for (DeleteFile file : deletes) {
      if (file.format() == FileFormat.PUFFIN) {
        vectors.add(vector(file, dataFile));
      } else if (file.content() == FileContent.POSITION_DELETES) {
        positionFiles.add(deleteFile(file));
      }
    }
    return json;
  }

  private static ObjectNode vector(DeleteFile file, String dataFile) {
    Long offset = file.contentOffset();
    Long length = file.contentSizeInBytes();
    if (offset == null
        || offset < 0
        || length == null
        || length < 0
        || length > Integer.MAX_VALUE) {
      throw corrupt(
          file, "the deletion vector is listed at offset " + offset + " with length " + length);
    } else if (!dataFile.equals(file.referencedDataFile())) {
      throw corrupt(
          file, "the deletion vector is for " + file.referencedDataFile() + ", not " + dataFile);
    }
    ObjectNode json = Json.object().put("offset", offset).put("length", length);
    return json.put("cardinality", file.recordCount()).set("file", file(file));
  }

  public static ObjectNode deleteFile(DeleteFile file) {
    return Json.object().put("rows", Math.max(0, file.recordCount())).set("file", file(file));
  }

  public static CorruptFileException corrupt(DeleteFile file, String cause) {
    return new CorruptFileException(file.location() + ": " + cause);
  }
}
