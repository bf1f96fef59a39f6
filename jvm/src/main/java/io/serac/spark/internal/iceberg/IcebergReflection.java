package io.serac.spark.internal.iceberg;

import io.serac.spark.internal.error.UnsupportedException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.spark.source.SparkTable;
import org.jspecify.annotations.Nullable;

/**
 * Reaches the non-public members of Iceberg's Spark source classes by reflection. A missing member
 * causes an {@link UnsupportedException}, so look members up during planning, when the stock plan
 * can still run.
 */
public final class IcebergReflection {
  private IcebergReflection() {}

  /**
   * Finds the method without parameters that has one of {@code names}. Several names allow for a
   * method that Iceberg's releases name differently.
   */
  public static Method method(String owner, String... names) {
    return find(owner, names).orElseThrow(() -> missing(owner + "." + names[0]));
  }

  public static Optional<Method> find(String owner, String... names) {
    return Arrays.stream(type(owner).getDeclaredMethods())
        .filter(
            method -> method.getParameterCount() == 0 && List.of(names).contains(method.getName()))
        .findFirst()
        .filter(Method::trySetAccessible);
  }

  public static Field field(String owner, String name) {
    return field(type(owner), name);
  }

  public static Field field(Class<?> owner, String name) {
    return findField(owner, name).orElseThrow(() -> missing(owner.getSimpleName() + "." + name));
  }

  public static Optional<Field> findField(String owner, String name) {
    return findField(type(owner), name);
  }

  private static Optional<Field> findField(Class<?> owner, String name) {
    return Arrays.stream(owner.getDeclaredFields())
        .filter(field -> field.getName().equals(name))
        .findFirst()
        .filter(Field::trySetAccessible);
  }

  public static Constructor<?> constructor(String owner, Class<?>... parameters) {
    return Arrays.stream(type(owner).getDeclaredConstructors())
        .filter(constructor -> Arrays.equals(constructor.getParameterTypes(), parameters))
        .findFirst()
        .filter(Constructor::trySetAccessible)
        .orElseThrow(() -> missing("such constructor of " + owner));
  }

  /** Finds the constructor with the most parameters. */
  public static Constructor<?> longestConstructor(String owner) {
    return Arrays.stream(type(owner).getDeclaredConstructors())
        .max(Comparator.comparingInt(Constructor::getParameterCount))
        .filter(Constructor::trySetAccessible)
        .orElseThrow(() -> missing("constructor of " + owner));
  }

  public static Object call(Method method, Object target) {
    return Objects.requireNonNull(unchecked(() -> method.invoke(target)));
  }

  public static Object create(Constructor<?> constructor, Object... arguments) {
    return Objects.requireNonNull(unchecked(() -> constructor.newInstance(arguments)));
  }

  public static @Nullable Object readNullable(Field field, Object target) {
    return unchecked(() -> field.get(target));
  }

  public static Object read(Field field, Object target) {
    return Objects.requireNonNull(readNullable(field, target), field.getName());
  }

  private interface Access {
    @Nullable Object get() throws ReflectiveOperationException;
  }

  private static @Nullable Object unchecked(Access access) {
    try {
      return access.get();
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof RuntimeException own) {
        throw own;
      } else if (e.getCause() instanceof Error own) {
        throw own;
      }
      throw new IllegalStateException(e.getCause());
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Class<?> type(String name) {
    try {
      String qualified = SparkTable.class.getPackageName() + "." + name;
      return Class.forName(qualified, false, SparkTable.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw missing(name);
    }
  }

  private static UnsupportedException missing(String member) {
    return UnsupportedException.changedBuild("Iceberg", "it has no " + member);
  }
}
