package io.serac.tests.support;

import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.encryption.AesGcmInputFile;
import org.apache.iceberg.encryption.AesGcmOutputFile;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.encryption.EncryptedInputFile;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.encryption.EncryptingFileIO;
import org.apache.iceberg.encryption.EncryptionKeyMetadata;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.LockManagers;

/** A Hadoop catalog that encrypts Parquet files with AES-GCM, which the stock one cannot do. */
public final class EncryptingCatalog extends HadoopCatalog {
  private static final String NAME = "encrypting";

  /** The table as written and read through this catalog. */
  public static TestTable encrypt(TestTable table) {
    Spark.addCatalog(NAME, Map.of("catalog-impl", EncryptingCatalog.class.getName()));
    return table.through(NAME);
  }

  @Override
  protected TableOperations newTableOps(TableIdentifier table) {
    EncryptionManager encryption = new FixedKey();
    FileIO io = EncryptingFileIO.combine(new HadoopFileIO(getConf()), encryption);
    return new Operations(new Path(defaultWarehouseLocation(table)), io, getConf(), encryption);
  }

  private static final class Operations extends HadoopTableOperations {
    private final EncryptionManager encryption;

    Operations(Path location, FileIO io, Configuration conf, EncryptionManager encryption) {
      super(location, io, conf, LockManagers.defaultLockManager());
      this.encryption = encryption;
    }

    @Override
    public EncryptionManager encryption() {
      return encryption;
    }
  }

  private static final class FixedKey implements EncryptionManager {
    private static final long serialVersionUID = 1L;
    private static final byte[] KEY = new byte[16];

    /** Iceberg's writers insist on their own layout: version 1, an empty key, two absent fields. */
    private static final byte[] KEY_METADATA = {1, 0, 0, 0};

    @Override
    public EncryptedOutputFile encrypt(OutputFile file) {
      return file.location().endsWith(".parquet")
          ? EncryptedFiles.encryptedOutput(new AesGcmOutputFile(file, KEY, KEY), KEY_METADATA)
          : EncryptedFiles.encryptedOutput(file, EncryptionKeyMetadata.empty());
    }

    @Override
    public InputFile decrypt(EncryptedInputFile file) {
      InputFile stored = file.encryptedInputFile();
      if (file.keyMetadata().buffer() == null) {
        return stored;
      }
      // The manifest may record the length of the plain text.
      InputFile whole = new HadoopFileIO(new Configuration()).newInputFile(stored.location());
      try {
        return new AesGcmInputFile(whole, KEY, KEY, whole.getLength());
      } catch (NoSuchMethodError beforeIceberg111) {
        return new AesGcmInputFile(whole, KEY, KEY);
      }
    }
  }
}
