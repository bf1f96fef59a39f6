package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.bridge.NativeBatch;
import io.serac.spark.internal.bridge.NativeImporter;
import io.serac.spark.internal.catalyst.Pulled;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.SparkTypes;
import io.serac.spark.internal.shuffle.KeyedRows;
import io.serac.spark.internal.spec.Encoded;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.BaseStruct;
import org.apache.arrow.c.Data;
import org.apache.comet.shaded.arrow.memory.BufferAllocator;
import org.apache.comet.shaded.arrow.vector.FieldVector;
import org.apache.comet.shaded.arrow.vector.types.pojo.Field;
import org.apache.comet.vector.CometVector;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * One task's batches from Comet, as native batches. Each crosses through the Arrow C data interface
 * and is released once it is copied. A batch that cannot cross is passed on as it is, and its
 * writer then reads its rows.
 */
public final class ImportedBatches {
  private final Iterator<ColumnarBatch> input;
  private final NativeImporter importer;
  private final SQLMetric importedRows;

  private ImportedBatches(Iterator<ColumnarBatch> input, KeyedRows rows, SQLMetric importedRows) {
    this.input = input;
    this.importer = new NativeImporter(Encoded.of(rows.spec()), rows.type());
    this.importedRows = importedRows;
  }

  static KeyedRows rowsOf(SparkPlan plan, long memoryMax) {
    StructType type = SparkTypes.schemaOf(Scala.toJava(plan.output()));
    return new KeyedRows(type, type.size(), List.of(), memoryMax);
  }

  /** Each batch is valid until the next is asked for. */
  public static Iterator<ColumnarBatch> of(
      Iterator<ColumnarBatch> input, KeyedRows rows, SQLMetric importedRows) {
    ImportedBatches batches;
    try {
      rows.startTask();
      batches = new ImportedBatches(input, rows, importedRows);
    } catch (UnsupportedException refusal) {
      // The task's writer meets the same obstacle, and reports it.
      return input;
    }
    return Pulled.iterator(batches::next);
  }

  private @Nullable ColumnarBatch next() throws IOException {
    NativeBatch batch = importer.next();
    while (batch == null && input.hasNext()) {
      ColumnarBatch foreign = input.next();
      if (!load(foreign)) {
        return foreign;
      }
      importedRows.add(foreign.numRows());
      batch = importer.next();
    }
    if (batch == null) {
      importer.close();
    }
    return batch;
  }

  private boolean load(ColumnarBatch batch) throws IOException {
    int width = batch.numCols();
    if (!IntStream.range(0, width).allMatch(column -> canExport(batch, column))) {
      return false;
    }
    BufferAllocator allocator = org.apache.comet.package$.MODULE$.CometArrowAllocator();
    List<BaseStruct> structs = new ArrayList<>();
    long[] arrays = new long[width];
    long[] schemas = new long[width];
    try {
      for (int column = 0; column < width; column++) {
        ArrowArray array = ArrowArray.allocateNew(allocator);
        structs.add(array);
        ArrowSchema schema = ArrowSchema.allocateNew(allocator);
        structs.add(schema);
        CometVector vector = (CometVector) batch.column(column);
        FieldVector values = (FieldVector) vector.getValueVector();
        boolean hasKeys = values.getField().getDictionary() != null;
        Data.exportVector(
            allocator, values, hasKeys ? vector.getDictionaryProvider() : null, array, schema);
        arrays[column] = array.memoryAddress();
        schemas[column] = schema.memoryAddress();
      }
      return importer.load(arrays, schemas);
    } finally {
      // Releasing does nothing to a struct whose contents the importer has moved.
      structs.forEach(BaseStruct::release);
      structs.forEach(BaseStruct::close);
    }
  }

  private static boolean canExport(ColumnarBatch batch, int column) {
    return batch.column(column) instanceof CometVector vector
        && vector.getValueVector().getValueCount() == batch.numRows()
        && !hasNestedDictionary(vector.getValueVector().getField());
  }

  /** Comet's nested vectors do not give out their dictionaries. */
  private static boolean hasNestedDictionary(Field field) {
    return field.getChildren().stream()
        .anyMatch(child -> child.getDictionary() != null || hasNestedDictionary(child));
  }
}
