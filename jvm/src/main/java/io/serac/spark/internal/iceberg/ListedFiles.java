package io.serac.spark.internal.iceberg;

import io.serac.spark.internal.error.CorruptFileException;
import io.serac.spark.internal.spec.Delete;
import io.serac.spark.internal.spec.FileRef;
import java.util.Optional;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;

/** Translates the entries of Iceberg's manifests into references to files. */
public final class ListedFiles {
  private ListedFiles() {}

  public static FileRef ref(ContentFile<?> file) {
    return new FileRef(file.location(), file.fileSizeInBytes());
  }

  /** Translates a position or equality delete file. A negative row count is treated as zero. */
  public static Delete.ParquetFile parquetFile(DeleteFile file) {
    return new Delete.ParquetFile(ref(file), Math.max(0, file.recordCount()));
  }

  /** Why only Iceberg can read the file, if that is so. */
  public static Optional<String> whyNotNative(ContentFile<?> file) {
    if (file.keyMetadata() != null && file.keyMetadata().hasRemaining()) {
      return Optional.of("the table has encrypted files");
    } else if (file.format() != FileFormat.PARQUET && file.format() != FileFormat.PUFFIN) {
      String role = file instanceof DeleteFile ? "delete" : "data";
      return Optional.of("the table has " + file.format() + " " + role + " files");
    }
    return Optional.empty();
  }

  /** Tells files apart. The location alone would not, since a Puffin file holds many vectors. */
  public static String placeOf(ContentFile<?> file) {
    return file.location()
        + "#"
        + (file instanceof DeleteFile deletes ? deletes.contentOffset() : null);
  }

  /** The error for a delete file whose manifest entry is invalid. */
  public static CorruptFileException corrupt(DeleteFile file, String cause) {
    return new CorruptFileException(file.location() + ": " + cause);
  }
}
