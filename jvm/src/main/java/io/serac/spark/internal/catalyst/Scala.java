package io.serac.spark.internal.catalyst;

import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import scala.Product;
import scala.Tuple2;
import scala.collection.Seq;
import scala.collection.immutable.List$;
import scala.collection.immutable.Map$;

/**
 * Helpers for using Scala's collections from Java that compile against both Scala 2.12 and 2.13.
 */
public final class Scala {
  private Scala() {}

  /** A Scala list, which is a {@code Seq} in both versions. */
  public static <T> scala.collection.immutable.List<T> list(List<? extends T> items) {
    scala.collection.immutable.List<T> list = List$.MODULE$.empty();
    for (int i = items.size() - 1; i >= 0; i--) {
      list = list.<T>$colon$colon(items.get(i));
    }
    return list;
  }

  public static <T> List<T> toJava(Seq<T> items) {
    List<T> list = new ArrayList<>();
    items.foreach(list::add);
    return list;
  }

  public static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> entries) {
    scala.collection.immutable.Map<K, V> map = Map$.MODULE$.empty();
    for (Map.Entry<K, V> entry : entries.entrySet()) {
      map = with(map, entry.getKey(), entry.getValue());
    }
    return map;
  }

  /**
   * Copies an instance of a case class with one member replaced. The member is found by its name,
   * since releases add others.
   */
  @SuppressWarnings("unchecked")
  public static <T extends Product> T copy(T original, String member, Object value) {
    Method copy =
        Arrays.stream(original.getClass().getMethods())
            .filter(method -> method.getName().equals("copy") && !method.isBridge())
            .findAny()
            .orElseThrow();
    List<String> names = Arrays.stream(copy.getParameters()).map(Parameter::getName).toList();
    Object[] members =
        IntStream.range(0, names.size()).mapToObj(original::productElement).toArray();
    members[names.indexOf(member)] = value;
    try {
      return (T) copy.invoke(original, members);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A copy of {@code map} with one more entry. */
  @SuppressWarnings("unchecked")
  public static <K, V> scala.collection.immutable.Map<K, V> with(
      scala.collection.immutable.Map<K, V> map, K key, V value) {
    Object larger = map.$plus(new Tuple2<>(key, value));
    return (scala.collection.immutable.Map<K, V>) larger;
  }
}
