package io.serac.tests.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.types.StructType;

/** An Iceberg table of its own for a test. In SQL given to it, <code>{t}</code> is its name. */
public final class TestTable {
  private static final String NAMESPACE = "db";
  private static final AtomicInteger NAMES = new AtomicInteger();
  private static final HadoopCatalog CATALOG =
      new HadoopCatalog(new Configuration(), Scratch.warehouse().toString());

  private final String name;
  private final Table table;

  private TestTable(String name, Table table) {
    this.name = name;
    this.table = table;
  }

  /** Starts a table from Spark's DDL, such as {@code "id int, data string"}. */
  public static TableBuilder of(String columns) {
    return of(SparkSchemaUtil.convert(StructType.fromDDL(columns)));
  }

  public static TableBuilder of(Types.NestedField... columns) {
    return of(new Schema(columns));
  }

  public static TableBuilder of(Schema schema) {
    return new TableBuilder(schema);
  }

  static TestTable create(Schema schema, PartitionSpec spec, Map<String, String> properties) {
    TableIdentifier id = TableIdentifier.of(NAMESPACE, "t" + NAMES.incrementAndGet());
    return new TestTable(
        Spark.CATALOG + "." + id, CATALOG.createTable(id, schema, spec, properties));
  }

  /** The same table as Spark sees it through a catalog of {@link Spark#addCatalog}. */
  public TestTable through(String catalog) {
    return new TestTable(catalog + name.substring(name.indexOf('.')), table);
  }

  public String name() {
    return name;
  }

  /** The table in Iceberg's Java API, as of now. */
  public Table iceberg() {
    table.refresh();
    return table;
  }

  public long snapshotId() {
    return iceberg().currentSnapshot().snapshotId();
  }

  public Statement query(String sql) {
    return Statement.sql(sql.replace("{t}", name));
  }

  /** Runs a command with Serac off. */
  public TestTable sql(String command) {
    Spark.sql(command.replace("{t}", name));
    return this;
  }

  /** Writes files for this table without committing them. */
  public IcebergFiles files() {
    return new IcebergFiles(iceberg());
  }

  /** Commits the rows of one partition as one file. */
  public DataFile append(List<List<Object>> rows) {
    DataFile file = files().data(rows);
    commit(List.of(file), List.of());
    return file;
  }

  /** Commits the rows as one file for each partition. */
  public List<DataFile> appendPartitioned(List<List<Object>> rows) {
    List<DataFile> written = files().dataByPartition(rows);
    commit(written, List.of());
    return written;
  }

  /** Commits a Parquet file from elsewhere, with no metrics but its length and row count. */
  public DataFile register(Path parquet) {
    DataFile file =
        DataFiles.builder(iceberg().spec())
            .withPath(parquet.toString())
            .withFormat(FileFormat.PARQUET)
            .withFileSizeInBytes(parquet.toFile().length())
            .withRecordCount(ParquetFooter.read(parquet).getNum_rows())
            .build();
    commit(List.of(file), List.of());
    return file;
  }

  /** Imports a folder of Parquet files as a user would, which also sets the name mapping. */
  public TestTable addFiles(Path folder) {
    return sql(call("add_files", "source_table => '`parquet`.`" + folder + "`'"));
  }

  /** The SQL that calls one of Iceberg's procedures on this table. */
  public String call(String procedure, String arguments) {
    return "CALL %s.system.%s(table => '%s', %s)"
        .formatted(Spark.CATALOG, procedure, name, arguments);
  }

  /** Deletes positions from a file that has no deletes yet, in this format version's way. */
  public DeleteFile deletePositions(DataFile file, LongPredicate deleted) {
    return deletePositions(Map.of(file, positions(file, deleted))).get(0);
  }

  /** As above, for several data files in one Puffin or Parquet file. */
  public List<DeleteFile> deletePositions(Map<DataFile, long[]> positions) {
    List<DeleteFile> deletes =
        TableUtil.formatVersion(iceberg()) >= 3
            ? files().deletionVectors(positions)
            : List.of(files().positionDeletes(positions));
    commit(List.of(), deletes);
    return deletes;
  }

  /** Commits an equality delete file for the whole table, with keys in schema order. */
  public DeleteFile deleteKeys(List<String> columns, List<List<Object>> keys) {
    DeleteFile deletes = files().equalityDeletes(columns, keys);
    commit(List.of(), List.of(deletes));
    return deletes;
  }

  public void commit(Collection<DataFile> data, Collection<DeleteFile> deletes) {
    if (deletes.isEmpty()) {
      var append = iceberg().newFastAppend();
      data.forEach(append::appendFile);
      append.commit();
    } else {
      RowDelta delta = newRowDelta();
      data.forEach(delta::addRows);
      deletes.forEach(delta::addDeletes);
      delta.commit();
    }
  }

  /** A row delta that does not take earlier commits for conflicts. */
  public RowDelta newRowDelta() {
    RowDelta delta = iceberg().newRowDelta();
    return table.currentSnapshot() == null ? delta : delta.validateFromSnapshot(snapshotId());
  }

  public void upgradeTo(int formatVersion) {
    iceberg().updateProperties().set("format-version", Integer.toString(formatVersion)).commit();
  }

  /** The live data files, oldest first. */
  public List<DataFile> dataFiles() {
    List<DataFile> live = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks = iceberg().newScan().planFiles()) {
      tasks.forEach(task -> live.add(task.file()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    live.sort(Comparator.comparing(DataFile::dataSequenceNumber));
    return live;
  }

  public static long[] positions(DataFile file, LongPredicate chosen) {
    return LongStream.range(0, file.recordCount()).filter(chosen).toArray();
  }

  @Override
  public String toString() {
    return name;
  }
}
