package io.serac.tests.support;

import static io.serac.tests.support.Io.unchecked;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;

/** Reads and edits the footer of a local Parquet file. */
public final class ParquetFooter {
  private static final int MAGIC_LENGTH = 4;
  private static final int TAIL_LENGTH = Integer.BYTES + MAGIC_LENGTH;

  private ParquetFooter() {}

  public static FileMetaData read(Path file) {
    return parse(unchecked(() -> Files.readAllBytes(file)));
  }

  /** The column chunks of all row groups, in file order. */
  public static List<ColumnChunk> chunks(Path file) {
    return chunks(read(file));
  }

  /** Changes what the footer says of each column chunk. The file's length changes too. */
  public static void editChunks(Path file, Consumer<ColumnChunk> edit) {
    unchecked(
        () -> {
          byte[] bytes = Files.readAllBytes(file);
          FileMetaData footer = parse(bytes);
          chunks(footer).forEach(edit);

          ByteArrayOutputStream out = new ByteArrayOutputStream();
          out.write(bytes, 0, footerStart(bytes));
          Util.writeFileMetaData(footer, out);
          int length = out.size() - footerStart(bytes);
          out.write(littleEndian(new byte[Integer.BYTES]).putInt(length).array());
          out.write(bytes, 0, MAGIC_LENGTH);
          Files.deleteIfExists(Damage.hadoopChecksums(file));
          return Files.write(file, out.toByteArray());
        });
  }

  private static List<ColumnChunk> chunks(FileMetaData footer) {
    return footer.getRow_groups().stream().flatMap(group -> group.getColumns().stream()).toList();
  }

  private static FileMetaData parse(byte[] bytes) {
    int start = footerStart(bytes);
    return unchecked(
        () -> Util.readFileMetaData(new ByteArrayInputStream(bytes, start, bytes.length - start)));
  }

  private static int footerStart(byte[] bytes) {
    int tail = bytes.length - TAIL_LENGTH;
    return tail - littleEndian(bytes).getInt(tail);
  }

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
