package io.serac.tests.write.support;

import static io.serac.tests.support.Io.unchecked;

import io.serac.tests.support.Io;
import io.serac.tests.support.ParquetFooter;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.iceberg.ContentFile;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;

/** The physical layout of a data file, as parquet-java's Thrift classes parse it. */
public record ParquetFile(Path path, FileMetaData footer) {

  /** A page, with the CRC-32 that its stored bytes really have. */
  public record Page(PageHeader header, int actualCrc) {}

  public static ParquetFile of(ContentFile<?> file) {
    return new ParquetFile(Io.pathOf(file), ParquetFooter.read(Io.pathOf(file)));
  }

  public List<RowGroup> rowGroups() {
    return footer.getRow_groups();
  }

  public List<ColumnChunk> chunks() {
    return rowGroups().stream().flatMap(group -> group.getColumns().stream()).toList();
  }

  /** The chunk in the first row group of the column with this dotted path. */
  public ColumnMetaData chunk(String column) {
    return chunks().stream()
        .map(ColumnChunk::getMeta_data)
        .filter(chunk -> String.join(".", chunk.getPath_in_schema()).equals(column))
        .findFirst()
        .orElseThrow();
  }

  public List<Page> pages(ColumnMetaData chunk) {
    byte[] bytes = unchecked(() -> Files.readAllBytes(path));
    ByteArrayInputStream in =
        new ByteArrayInputStream(bytes, (int) start(chunk), (int) chunk.getTotal_compressed_size());
    List<Page> pages = new ArrayList<>();
    while (in.available() > 0) {
      PageHeader header = unchecked(() -> Util.readPageHeader(in));
      CRC32 crc = new CRC32();
      crc.update(unchecked(() -> in.readNBytes(header.getCompressed_page_size())));
      pages.add(new Page(header, (int) crc.getValue()));
    }
    return pages;
  }

  public List<PageHeader> dataPages(String column) {
    return pages(chunk(column)).stream()
        .map(Page::header)
        .filter(PageHeader::isSetData_page_header)
        .toList();
  }

  /** Whether each data page of a column holds indices into a dictionary. */
  public List<Boolean> dictionaryUse(String column) {
    return dataPages(column).stream()
        .map(page -> page.getData_page_header().getEncoding().name().contains("DICTIONARY"))
        .toList();
  }

  /** The bits of a column's bloom filter, which are none if it has no filter. */
  public byte[] bloomFilter(String column) {
    ColumnMetaData chunk = chunk(column);
    if (!chunk.isSetBloom_filter_offset()) {
      return new byte[0];
    }
    ByteArrayInputStream in = new ByteArrayInputStream(unchecked(() -> Files.readAllBytes(path)));
    in.skip(chunk.getBloom_filter_offset());
    return unchecked(() -> in.readNBytes(Util.readBloomFilterHeader(in).getNumBytes()));
  }

  public int bloomFilterBytes(String column) {
    return bloomFilter(column).length;
  }

  public List<Long> rowGroupOffsets() {
    return rowGroups().stream()
        .map(group -> start(group.getColumns().get(0).getMeta_data()))
        .toList();
  }

  /** A line for each node of the schema but the root, with all that a reader takes from it. */
  public List<String> schema() {
    return footer.getSchema().stream().skip(1).map(SchemaElement::toString).toList();
  }

  private static long start(ColumnMetaData chunk) {
    return chunk.getDictionary_page_offset() > 0
        ? chunk.getDictionary_page_offset()
        : chunk.getData_page_offset();
  }
}
