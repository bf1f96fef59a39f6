package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.config.Versions;
import io.serac.spark.internal.delta.DeltaRules;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.fallback.ExecutorCheck;
import io.serac.spark.internal.fallback.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.actions.FileAction;
import scala.collection.immutable.Map;

/** Delta's own transaction, except that its data files are written natively where they can be. */
final class NativeTransaction extends LineTransaction {
  /** The table features whose demands on a data file are known, and met. */
  private static final Set<String> KNOWN_FEATURES =
      Set.of(
          "allowColumnDefaults",
          "appendOnly",
          "catalogManaged",
          "changeDataFeed",
          "checkConstraints",
          "checkpointProtection",
          "clustering",
          "columnMapping",
          "coordinatedCommits-preview",
          "deletionVectors",
          "domainMetadata",
          "generatedColumns",
          "identityColumns",
          "inCommitTimestamp",
          "invariants",
          "materializePartitionColumns",
          "rowTracking",
          "timestampNtz",
          "typeWidening",
          "typeWidening-preview",
          "v2Checkpoint",
          "vacuumProtocolCheck",
          "variantType",
          "variantType-preview");

  /** The tag of a commit whose data files Serac wrote. */
  private static final String VERSION_TAG = "serac.version";

  private boolean wroteNatively;

  NativeTransaction(OptimisticTransaction stock) {
    super(stock);
  }

  @Override
  Optional<List<FileAction>> writeNatively(WriteRequest request) {
    SparkSession session = request.rows().sparkSession();
    Settings settings = Settings.of(session).forOptionalPaths();
    String table = deltaLog().dataPath().toString();
    String operation = "write data files";
    Optional<DataWrite> write =
        Report.of(session)
            .attempt(
                settings,
                table,
                request.isStream() ? Report.inStream(operation) : operation,
                () -> plan(request, settings));
    wroteNatively |= write.isPresent();
    return write.map(DataWrite::run);
  }

  @Override
  Map<String, String> marked(Map<String, String> tags) {
    return wroteNatively ? Scala.with(tags, VERSION_TAG, NativeLibrary.version()) : tags;
  }

  private DataWrite plan(WriteRequest request, Settings settings) {
    requireSupport(request.rows().sparkSession(), settings);
    return new DataWrite(this, request, settings);
  }

  private void requireSupport(SparkSession session, Settings settings) {
    Settings.requireSwitch(session, Setting.DELTA_WRITE);
    Path location = deltaLog().dataPath();
    List<String> names = new ArrayList<>(List.of(location.toString(), location.toUri().getPath()));
    catalogTable().foreach(table -> names.add(table.identifier().unquotedString()));
    settings.requireTable(names);
    Versions.requireDelta(DeltaRules.version(), settings);
    for (String feature : Scala.toJava(protocol().writerFeatureNames().toList())) {
      if (!KNOWN_FEATURES.contains(feature)) {
        throw new UnsupportedException("the table has the feature " + feature);
      }
    }
    NativeLibrary.require();
    ExecutorCheck.require(session);
  }
}
