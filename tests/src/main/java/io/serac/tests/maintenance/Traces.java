package io.serac.tests.maintenance;

import static io.serac.tests.support.Rows.rows;

import io.serac.tests.support.Io;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.example.GroupReadSupport;
import org.apache.parquet.hadoop.util.HadoopInputFile;

/** Searches a table's folder for a value, in each file's bytes and in all that they decode to. */
final class Traces {
  private static final Configuration HADOOP = new Configuration();

  private Traces() {}

  /** Where in any file a value is found: bytes, dictionary, rows or manifest. */
  static Set<String> of(String value, TestTable table) {
    Set<String> places = new TreeSet<>();
    for (Path file : Storage.onDisk(table)) {
      Io.unchecked(() -> contents(file))
          .forEach(
              (place, text) -> {
                if (text.contains(value)) {
                  places.add(place);
                }
              });
    }
    return places;
  }

  /** Parquet's footer and page indexes, which hold its bounds, are never compressed. */
  private static Map<String, String> contents(Path file) throws IOException {
    String bytes = file + text(Files.readAllBytes(file));
    if (file.toString().endsWith(".parquet")) {
      return Map.of("bytes", bytes, "dictionary", dictionaries(file), "rows", rows(file));
    } else if (file.toString().endsWith(".avro")) {
      return Map.of("bytes", bytes, "manifest", records(file));
    }
    return Map.of("bytes", bytes);
  }

  private static String dictionaries(Path file) throws IOException {
    StringBuilder text = new StringBuilder();
    try (ParquetFileReader reader =
        ParquetFileReader.open(HadoopInputFile.fromPath(inHadoop(file), HADOOP))) {
      for (int group = 0; group < reader.getRowGroups().size(); group++) {
        PageReadStore pages = reader.readNextRowGroup();
        for (ColumnDescriptor column : reader.getFileMetaData().getSchema().getColumns()) {
          DictionaryPage page = pages.getPageReader(column).readDictionaryPage();
          if (page != null) {
            text.append(text(page.getBytes().toInputStream().readAllBytes()));
          }
        }
      }
    }
    return text.toString();
  }

  private static String rows(Path file) throws IOException {
    StringBuilder text = new StringBuilder();
    try (ParquetReader<Group> reader =
        ParquetReader.builder(new GroupReadSupport(), inHadoop(file)).withConf(HADOOP).build()) {
      for (Group row = reader.read(); row != null; row = reader.read()) {
        text.append(row);
      }
    }
    return text.toString();
  }

  /** Includes the entries of removed files, which Iceberg's own reader hides. */
  private static String records(Path file) throws IOException {
    StringBuilder text = new StringBuilder();
    try (DataFileReader<Object> reader =
        new DataFileReader<>(file.toFile(), new GenericDatumReader<>())) {
      reader.forEach(text::append);
    }
    return text.toString();
  }

  private static org.apache.hadoop.fs.Path inHadoop(Path file) {
    return new org.apache.hadoop.fs.Path(file.toUri());
  }

  private static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }
}
