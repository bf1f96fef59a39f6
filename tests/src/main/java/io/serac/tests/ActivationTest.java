package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.ChildJvm;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.ClassWriter;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The ways of switching Serac on, and what happens when its library cannot load. */
class ActivationTest {
  private static final String EXTENSIONS = "io.serac.spark.SeracExtensions";
  private static final String WITH_PLUGIN = "spark.plugins=" + Spark.PLUGIN;
  private static final String WITH_EXTENSIONS = "spark.sql.extensions=";
  private static final TestTable TABLE = Numbers.table().create();

  @BeforeAll
  static void fill() {
    TABLE.deletePositions(TABLE.append(Numbers.rows(0, 5)), position -> position % 2 == 0);
  }

  @Test
  void thePluginKeepsTheUsersOwnExtensions() {
    assertThat(Spark.session().sparkContext().getConf().get("spark.sql.extensions").split(","))
        .containsExactly(Spark.DELTA_EXTENSIONS, Spark.ICEBERG_EXTENSIONS, EXTENSIONS);

    TABLE.sql("ALTER TABLE {t} CREATE TAG parsed_by_icebergs_extension");
    TABLE.query("SELECT id FROM {t}").assertRows("1", "3");
  }

  @Test
  void newSessionsHaveItToo() {
    SparkSession other = Spark.session().newSession();

    Statement.of("a scan in a new session", () -> other.table(TABLE.name()).select("id"))
        .assertRows("1", "3");
  }

  @Test
  void everyWayOfSwitchingOn() throws Exception {
    List<String> output =
        runJobs(
            List.of(),
            WITH_PLUGIN,
            WITH_EXTENSIONS + EXTENSIONS + "," + Spark.ICEBERG_EXTENSIONS,
            WITH_EXTENSIONS + Spark.ICEBERG_EXTENSIONS + "," + EXTENSIONS,
            WITH_EXTENSIONS + EXTENSIONS + " " + WITH_PLUGIN);

    assertThat(lines(output, "rows ")).hasSize(4).containsOnly("rows [[1], [3]]");
    assertThat(lines(output, "scan "))
        .hasSize(4)
        .allSatisfy(scan -> assertThat(scan).containsOnlyOnce("Serac").doesNotContain("NotAccel"));
    assertThat(lines(output, "WARN ")).isEmpty();
  }

  @Test
  void aLibraryThatCannotLoadGivesOneWarningAndStocksRows() throws Exception {
    Path library = Scratch.newPath(System.mapLibraryName("broken"));
    Files.writeString(library, "This is no library. ".repeat(20));

    List<String> output =
        runJobs(List.of("-Dserac.library.path=" + library), WITH_PLUGIN, WITH_PLUGIN);

    assertThat(lines(output, "rows ")).hasSize(2).containsOnly("rows [[1], [3]]");
    assertThat(lines(output, "scan "))
        .hasSize(2)
        .allSatisfy(scan -> assertThat(scan).contains("NotAccelerated: ").doesNotContain("Serac"));
    assertThat(lines(output, "WARN "))
        .singleElement()
        .asString()
        .contains(library.toString())
        .containsPattern("(?i)invalid ELF header|mach-o");
  }

  @Test
  void soDoesAFolderThatCannotTakeTheLibrary() throws Exception {
    Path file = Files.createFile(Scratch.newPath("-not-a-folder"));

    assertOnStockWithOneWarning(
        runJobs(List.of("-Dserac.library.folder=" + file), WITH_PLUGIN),
        file + " must be writable and allow execution");
  }

  /** The JVM finds these files before those in the jars. */
  @ParameterizedTest
  @CsvSource({
    "spark-version-info.properties, version=9.0.0, this is Spark 9.0.0",
    "iceberg-build.properties, git.build.version=1.99.0, Iceberg 1.99.0 is untested"
  })
  void soDoesAnUnknownVersion(String resource, String version, String warning) throws Exception {
    Path folder = Files.createDirectory(Scratch.newPath("-version"));
    Files.writeString(folder.resolve(resource), version);

    assertOnStockWithOneWarning(
        runJobs(List.of("-Xbootclasspath/a:" + folder), WITH_PLUGIN), warning);
  }

  @Test
  void anUntestedVersionCanBeAllowed() throws Exception {
    Path folder = Files.createDirectory(Scratch.newPath("-version"));
    Files.writeString(folder.resolve("iceberg-build.properties"), "git.build.version=1.99.0");

    List<String> output =
        runJobs(
            List.of("-Xbootclasspath/a:" + folder),
            WITH_PLUGIN + " spark.serac.allowUntestedVersions=true");

    assertThat(lines(output, "rows ")).containsExactly("rows [[1], [3]]");
    assertThat(lines(output, "scan ")).singleElement().asString().contains("[Serac]");
    assertThat(lines(output, "WARN ")).isEmpty();
  }

  /** Here Iceberg's jar has lost a member, as in a vendor's fork. */
  @Test
  void soDoesAChangedClass() throws Exception {
    String name = "org/apache/iceberg/spark/source/SparkRowReaderFactory.class";
    Path folder = Scratch.newPath("-fork");
    ClassWriter changed = new ClassWriter(0);
    new ClassReader(ClassLoader.getSystemResourceAsStream(name))
        .accept(
            new ClassVisitor(Opcodes.ASM9, changed) {
              @Override
              public MethodVisitor visitMethod(
                  int access, String method, String type, String signature, String[] thrown) {
                return method.equals("<init>")
                    ? null
                    : super.visitMethod(access, method, type, signature, thrown);
              }
            },
            0);
    Files.createDirectories(folder.resolve(name).getParent());
    Files.write(folder.resolve(name), changed.toByteArray());

    List<String> output =
        ChildJvm.run(
            jars -> Stream.concat(Stream.of(folder.toString()), jars),
            List.of(),
            Jobs.class,
            Scratch.warehouse().toString(),
            TABLE.name(),
            WITH_PLUGIN);

    assertOnStockWithOneWarning(output, "this build of Iceberg is not supported");
  }

  private static void assertOnStockWithOneWarning(List<String> output, String warning) {
    assertThat(lines(output, "rows ")).containsOnly("rows [[1], [3]]");
    assertThat(lines(output, "scan ")).isNotEmpty().noneMatch(scan -> scan.contains("[Serac]"));
    assertThat(lines(output, "WARN ")).singleElement().asString().contains(warning);
  }

  private static List<String> runJobs(List<String> jvmOptions, String... configurations)
      throws Exception {
    String warehouse = Scratch.warehouse().toString();
    return ChildJvm.run(
        jvmOptions, Jobs.class, warehouse, TABLE.name(), String.join(";", configurations));
  }

  private static List<String> lines(List<String> output, String prefix) {
    return output.stream().filter(line -> line.startsWith(prefix)).toList();
  }

  /** Starts Spark anew for each configuration, reads the table, and prints rows and scan. */
  static final class Jobs {
    private Jobs() {}

    public static void main(String[] arguments) {
      for (String configuration : arguments[2].split(";", -1)) {
        SparkSession.Builder builder = Spark.builder(Path.of(arguments[0]));
        for (String setting : configuration.split(" ", -1)) {
          String[] keyAndValue = setting.split("=", 2);
          builder.config(keyAndValue[0], keyAndValue[1]);
        }
        SparkSession session = builder.getOrCreate();
        Dataset<Row> ids = session.table(arguments[1]).select("id");
        System.out.println("rows " + ids.collectAsList());
        System.out.println("scan " + ids.queryExecution().executedPlan().collectLeaves().head());
        session.stop();
      }
    }
  }
}
