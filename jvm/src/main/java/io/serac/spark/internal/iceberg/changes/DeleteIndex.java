package io.serac.spark.internal.iceberg.changes;

import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.common.DynMethods;
import org.jspecify.annotations.Nullable;

/**
 * Finds the delete files that apply to a data file. It calls Iceberg's own index, which is not
 * public, so that the feed and a scan of a snapshot always agree.
 */
final class DeleteIndex {
  private static final String INDEX = "org.apache.iceberg.DeleteFileIndex";
  private static final ClassLoader LOADER = Table.class.getClassLoader();
  private static final DynMethods.StaticMethod BUILDER =
      method("", "builderFor", Iterable.class).buildStatic();
  private static final DynMethods.UnboundMethod SPECS =
      method("$Builder", "specsById", Map.class).build();

  /** Iceberg 1.10 lacks this method, and takes a key's type from the specs. */
  private static final DynMethods.UnboundMethod SCHEMAS =
      method("$Builder", "schemasById", Map.class).orNoop().build();

  private static final DynMethods.UnboundMethod BUILD = method("$Builder", "build").build();
  private static final DynMethods.UnboundMethod FOR_FILE =
      method("", "forDataFile", DataFile.class).build();

  private final @Nullable Object index;

  DeleteIndex(Table table, List<DeleteFile> files) {
    this.index = files.isEmpty() ? null : build(table, files);
  }

  private static Object build(Table table, List<DeleteFile> files) {
    Object builder = BUILDER.invoke(files);
    SPECS.invoke(builder, table.specs());
    SCHEMAS.invoke(builder, table.schemas());
    return BUILD.invoke(builder);
  }

  List<DeleteFile> of(DataFile file) {
    return index == null ? List.of() : List.of(FOR_FILE.<DeleteFile[]>invoke(index, file));
  }

  private static DynMethods.Builder method(String inner, String name, Class<?>... parameters) {
    return DynMethods.builder(name).loader(LOADER).hiddenImpl(INDEX + inner, parameters);
  }
}
