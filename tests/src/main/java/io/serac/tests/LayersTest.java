package io.serac.tests;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.methods;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Holds the plugin's packages in the order that docs/architecture.md gives. */
class LayersTest {
  private static final String API = "io.serac.spark";
  private static final String INTERNAL = API + ".internal";

  /** From the bottom up. A package may use only those of earlier layers. */
  private static final List<List<String>> LAYERS =
      List.of(
          List.of("error"),
          List.of("catalyst", "spec"),
          List.of("config", "bridge"),
          List.of("expression", "fallback", "maintain", "metrics", "storage"),
          List.of("read", "write"),
          List.of("compute", "files", "shuffle"),
          List.of("iceberg", "delta"),
          List.of("iceberg.io"),
          List.of("iceberg.scan"),
          List.of("iceberg.write", "iceberg.changes"),
          List.of("iceberg.convert"),
          List.of("iceberg.maintain", "delta.maintain"),
          List.of("plan.operator", "plan.changes"),
          List.of("plan.scan", "plan.files", "plan.join", "plan.merge", "plan.shuffle"),
          List.of("plan.compute"),
          List.of("plan.rows", "plan.write"),
          List.of("plan.comet", "plan.report"),
          List.of("delta.write"),
          List.of("plan", "procedure"));

  private static final JavaClasses PLUGIN = new ClassFileImporter().importPackages(API);

  /** The public classes are above all layers. A package in no layer gets -1. */
  private static int layerOf(JavaClass type) {
    if (type.getPackageName().equals(API)) {
      return LAYERS.size();
    }
    String name = type.getPackageName().replace(INTERNAL + ".", "");
    return LAYERS.stream()
        .filter(layer -> layer.contains(name))
        .mapToInt(LAYERS::indexOf)
        .findAny()
        .orElse(-1);
  }

  @Test
  void everyClassIsInALayerAndUsesOnlyLowerOnes() {
    List<String> faults = new ArrayList<>();
    for (JavaClass type : PLUGIN) {
      if (layerOf(type) < 0 && !type.getSimpleName().equals("package-info")) {
        faults.add(type.getName() + " is in no layer");
      }
      for (var use : type.getDirectDependenciesFromSelf()) {
        JavaClass used = use.getTargetClass().getBaseComponentType();
        if (used.getPackageName().startsWith(API)
            && !used.getPackageName().equals(type.getPackageName())
            && layerOf(used) >= layerOf(type)) {
          faults.add(use.getDescription());
        }
      }
    }
    assertThat(PLUGIN).hasSizeGreaterThan(100);
    assertThat(faults).isEmpty();
    SlicesRuleDefinition.slices().matching("io.serac.(**)").should().beFreeOfCycles().check(PLUGIN);
  }

  @Test
  void onlyAFormatsOwnPackagesKnowIt() {
    noClasses()
        .that()
        .resideOutsideOfPackages(INTERNAL + ".iceberg..", API)
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.iceberg..")
        .check(PLUGIN);
    noClasses()
        .that()
        .resideOutsideOfPackage(INTERNAL + ".delta..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.spark.sql.delta..", "io.delta..")
        .check(PLUGIN);
  }

  @Test
  void specsKnowNoEngineAndOnlyTheirCodecKnowsJson() {
    noClasses()
        .that()
        .resideInAPackage(INTERNAL + ".spec")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache..")
        .check(PLUGIN);
    noClasses()
        .that()
        .haveNameNotMatching(".*\\.SpecCodec(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.fasterxml..")
        .check(PLUGIN);
  }

  @Test
  void onlyTheBridgeCallsTheLibrary() {
    methods()
        .that()
        .haveModifier(JavaModifier.NATIVE)
        .should()
        .beDeclaredInClassesThat()
        .resideInAPackage(INTERNAL + ".bridge")
        .check(PLUGIN);
  }
}
