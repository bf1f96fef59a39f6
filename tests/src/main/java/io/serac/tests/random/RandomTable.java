package io.serac.tests.random;

import io.serac.tests.support.RandomValues;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types.NestedField;

/** A table with a random history of appends, evolution and deletes of all three kinds. */
final class RandomTable {
  /** Stock compares these by identity or fails on them, when they are keys. */
  private static final Set<TypeID> UNFIT_KEYS = Set.of(TypeID.FIXED, TypeID.UUID);

  private final Dice dice;
  private final RandomSchemas schemas;
  private final TestTable table;
  private final boolean hasFileMetrics;
  private final int distinct;
  private final int firstColumnId;
  private final Set<Integer> keptIds = new HashSet<>();
  private final List<DataFile> files = new ArrayList<>();
  private final Map<DataFile, SortedSet<Long>> deletedPositions = new HashMap<>();
  private final Map<DataFile, DeleteFile> vectors = new HashMap<>();
  private final List<String> history = new ArrayList<>();

  RandomTable(Dice dice) {
    this.dice = dice;
    this.schemas = new RandomSchemas(dice);
    this.hasFileMetrics = dice.oneIn(2);
    this.distinct = dice.oneOf(3, 20, 300);
    TableBuilder builder = TestTable.of(schemas.create()).version(dice.oneOf(2, 2, 3));
    if (!hasFileMetrics) {
      builder.withoutFileMetrics();
    }
    this.table =
        (dice.oneIn(2) ? builder.oneTask() : builder.splitSize(dice.oneOf(2000, 20_000))).create();
    this.firstColumnId = table.iceberg().schema().columns().get(0).fieldId();
    keptIds.add(firstColumnId);

    append();
    for (int steps = dice.between(4, 10); steps > 0; steps--) {
      dice.<Runnable>oneOf(
              this::append,
              this::append,
              this::deletePositions,
              this::deletePositions,
              this::deleteKeys,
              this::evolveSchema,
              this::evolveSchema,
              this::evolvePartitioning,
              this::upgrade)
          .run();
    }
  }

  TestTable table() {
    return table;
  }

  /** The present name of the integer column that is never dropped. */
  String firstColumn() {
    return table.iceberg().schema().findColumnName(firstColumnId);
  }

  boolean hasFileMetrics() {
    return hasFileMetrics;
  }

  boolean hasLineage() {
    return TableUtil.formatVersion(table.iceberg()) >= 3;
  }

  /** Values from the same pool as the table's, so that keys and constants often match. */
  RandomValues values() {
    return new RandomValues(dice.seed(), distinct);
  }

  private void append() {
    changeFileLayout();
    Schema schema = table.iceberg().schema();
    List<List<Object>> rows = new ArrayList<>(values().rows(schema, dice.oneOf(1, 60, 300, 900)));
    if (dice.oneIn(2)) {
      int first = schema.columns().indexOf(schema.findField(firstColumnId));
      rows.sort(
          Comparator.comparingLong(row -> row.get(first) instanceof Number n ? n.longValue() : 0));
    }
    files.addAll(table.appendPartitioned(rows));
    history.add("append " + rows.size() + " rows of " + schema.asStruct());
  }

  private void changeFileLayout() {
    String groupRows = dice.oneOf("25", "100", "1000");
    UpdateProperties layout =
        table
            .iceberg()
            .updateProperties()
            .set(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "1")
            .set(TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT, groupRows)
            .set(TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT, groupRows)
            .set(TableProperties.PARQUET_PAGE_ROW_LIMIT, dice.oneOf("3", "16", "70"))
            .set(TableProperties.PARQUET_DICT_SIZE_BYTES, dice.oneOf("100", "500", "1000000"))
            .set(TableProperties.PARQUET_COMPRESSION, dice.oneOf("uncompressed", "snappy", "zstd"))
            .set(TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES, "256")
            .set("write.parquet.page-version", dice.oneOf("v1", "v2"));
    String column = dice.pick(table.iceberg().schema().columns()).name();
    layout
        .set(TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX + column, "true")
        .commit();
  }

  private void deletePositions() {
    DataFile first = dice.pick(files);
    List<DataFile> neighbours =
        files.stream()
            .filter(
                file ->
                    file.specId() == first.specId() && file.partition().equals(first.partition()))
            .toList();
    boolean asVectors = hasLineage();
    Map<DataFile, long[]> positions = new LinkedHashMap<>();
    for (DataFile file : dice.some(asVectors ? files : neighbours, 3)) {
      long[] added = pickPositions(file);
      SortedSet<Long> all = deletedPositions.computeIfAbsent(file, key -> new TreeSet<>());
      LongStream.of(added).forEach(all::add);
      positions.put(file, asVectors ? all.stream().mapToLong(Long::longValue).toArray() : added);
    }
    if (asVectors) {
      replaceVectors(positions);
    } else {
      table.deletePositions(positions);
    }
    history.add(
        (asVectors ? "deletion vectors for " : "position deletes for ")
            + positions.size()
            + " files");
  }

  private long[] pickPositions(DataFile file) {
    int certain = dice.between(0, (int) file.recordCount() - 1);
    int run = dice.between(1, 200);
    LongPredicate pattern =
        dice.<LongPredicate>oneOf(
            position -> false,
            position -> dice.oneIn(10),
            position -> !dice.oneIn(10),
            position -> position / run % 2 == 0,
            position -> position >= certain);
    return TestTable.positions(file, pattern.or(position -> position == certain));
  }

  private void replaceVectors(Map<DataFile, long[]> positions) {
    RowDelta delta = table.newRowDelta();
    for (DeleteFile vector : table.files().deletionVectors(positions)) {
      DataFile file =
          files.stream()
              .filter(f -> f.location().equals(vector.referencedDataFile()))
              .findAny()
              .orElseThrow();
      DeleteFile replaced = vectors.put(file, vector);
      if (replaced != null) {
        delta.removeDeletes(replaced);
      }
      delta.addDeletes(vector);
    }
    delta.commit();
  }

  private void deleteKeys() {
    Schema schema = table.iceberg().schema();
    List<NestedField> candidates =
        schema.columns().stream()
            .filter(
                column ->
                    column.type().isPrimitiveType() && !UNFIT_KEYS.contains(column.type().typeId()))
            .toList();
    List<NestedField> key = dice.some(candidates, 2);
    key.forEach(column -> keptIds.add(column.fieldId()));
    List<String> names = key.stream().map(NestedField::name).toList();
    List<List<Object>> keys = values().rows(schema.select(names), 1 + distinct / 5);

    DataFile neighbour = dice.pick(files);
    boolean global = dice.oneIn(2);
    DeleteFile deletes =
        global
            ? table.files().equalityDeletes(names, keys)
            : table.files().equalityDeletesBeside(neighbour, names, keys);
    table.commit(List.of(), List.of(deletes));
    history.add((global ? "global" : "partition") + " equality deletes on " + names);
  }

  private void evolveSchema() {
    for (int changes = dice.between(1, 3); changes > 0; changes--) {
      Table iceberg = table.iceberg();
      UpdateSchema update = iceberg.updateSchema();
      if (hasLineage() && dice.oneIn(4)) {
        schemas.addDefault(update);
      } else {
        schemas.evolve(iceberg.schema(), update, keptIds);
      }
      update.commit();
    }
    history.add("evolve to " + table.iceberg().schema().asStruct());
  }

  private void evolvePartitioning() {
    Table iceberg = table.iceberg();
    String column = iceberg.schema().findColumnName(firstColumnId);
    if (iceberg.spec().isPartitioned()) {
      iceberg.updateSpec().removeField(iceberg.spec().fields().get(0).name()).commit();
    } else if (distinct < 10) {
      iceberg.updateSpec().addField(column).commit();
    } else {
      iceberg.updateSpec().addField(Expressions.bucket(column, 3)).commit();
    }
    history.add("partition by " + table.iceberg().spec().fields());
  }

  private void upgrade() {
    table.upgradeTo(3);
    history.add("upgrade to version 3");
  }

  @Override
  public String toString() {
    return String.join("\n", history);
  }
}
