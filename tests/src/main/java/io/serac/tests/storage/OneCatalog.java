package io.serac.tests.storage;

import java.util.Map;
import org.apache.iceberg.jdbc.JdbcCatalog;

/** Iceberg's JDBC catalog, with the same tables whatever Spark calls it. */
public final class OneCatalog extends JdbcCatalog {
  @Override
  public void initialize(String name, Map<String, String> properties) {
    super.initialize("shared", properties);
  }
}
