package io.serac.spark.internal.spec;

import java.util.List;
import java.util.Map;

/**
 * What to read of a scan's variants.
 *
 * @param readsShredded whether a variant that is stored partly as typed columns is read, or refused
 * @param paths the fields that each hold the value at a path of a variant, by their ids. The struct
 *     around them stands for that variant. Each is a struct of two: the value cast to a primitive
 *     type where that cast is certain, and otherwise the value as a variant
 */
public record VariantRules(boolean readsShredded, Map<Integer, List<PathStep>> paths) {
  /** A step from a variant to one of its parts. */
  public sealed interface PathStep {
    /** An object's field. */
    record Key(String name) implements PathStep {}

    /** An array's element. */
    record Index(int position) implements PathStep {}
  }
}
