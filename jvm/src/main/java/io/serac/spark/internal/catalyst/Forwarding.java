package io.serac.spark.internal.catalyst;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.ClassUtils;
import org.jspecify.annotations.Nullable;

/**
 * Creates dynamic proxies that replace a few methods of a stock object and forward all others.
 * Spark's write interfaces gain default methods in most releases, and a hand-written wrapper that
 * failed to forward one would still compile.
 */
public final class Forwarding {
  private Forwarding() {}

  /** Calls the stock object's method with the caller's arguments. */
  public interface Original {
    @Nullable Object call() throws Throwable;
  }

  /** An implementation that replaces all overloads of one method name. */
  public interface Replacement {
    @Nullable Object call(Object[] arguments, Original original) throws Throwable;
  }

  public static <T> T of(Class<T> type, Object stock, Map<String, Replacement> replacements) {
    return of(type, List.of(type), stock, replacements);
  }

  /** Creates a proxy that has all of the public interfaces of {@code stock}. */
  public static <T> T whole(Class<T> type, T stock, Map<String, Replacement> replacements) {
    List<Class<?>> interfaces =
        ClassUtils.getAllInterfaces(stock.getClass()).stream()
            .filter(one -> Modifier.isPublic(one.getModifiers()))
            .toList();
    return of(type, interfaces, stock, replacements);
  }

  private static boolean isSeracs(Class<?> type) {
    return type.getName().startsWith("io.serac.");
  }

  /**
   * Creates a proxy that implements exactly {@code interfaces}, which must include {@code type}.
   */
  public static <T> T of(
      Class<T> type,
      List<Class<?>> interfaces,
      Object stock,
      Map<String, Replacement> replacements) {
    return type.cast(
        Proxy.newProxyInstance(
            // Serac's loader sees Spark and the table formats, but theirs may not see Serac.
            interfaces.stream().anyMatch(Forwarding::isSeracs)
                ? Forwarding.class.getClassLoader()
                : stock.getClass().getClassLoader(),
            interfaces.toArray(Class<?>[]::new),
            (proxy, method, arguments) -> {
              Original original =
                  () -> {
                    try {
                      return method.invoke(stock, arguments);
                    } catch (InvocationTargetException e) {
                      throw e.getTargetException();
                    }
                  };
              if (method.getName().equals("equals")) {
                return proxy == arguments[0];
              }
              Replacement replacement = replacements.get(method.getName());
              return replacement == null ? original.call() : replacement.call(arguments, original);
            }));
  }
}
