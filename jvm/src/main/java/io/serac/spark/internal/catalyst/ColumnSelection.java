package io.serac.spark.internal.catalyst;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;

/**
 * A projection that only selects and renames columns.
 *
 * @param sources for each column of {@code output}, its index in the input
 */
public record ColumnSelection(List<Integer> sources, List<Attribute> output)
    implements Serializable {

  /**
   * Returns the selection of {@code wanted} from {@code input}, or empty if any wanted column is
   * computed.
   */
  public static Optional<ColumnSelection> of(
      List<? extends NamedExpression> wanted, List<Attribute> input) {
    List<?> available = input.stream().map(Attribute::exprId).toList();
    List<Integer> sources = new ArrayList<>();
    for (NamedExpression column : wanted) {
      Object source = column instanceof Alias alias ? alias.child() : column;
      sources.add(
          source instanceof Attribute attribute ? available.indexOf(attribute.exprId()) : -1);
    }
    List<Attribute> output = wanted.stream().map(NamedExpression::toAttribute).toList();
    return sources.contains(-1)
        ? Optional.empty()
        : Optional.of(new ColumnSelection(sources, output));
  }

  public static ColumnSelection ofAll(List<Attribute> columns) {
    return new ColumnSelection(
        IntStream.range(0, columns.size()).boxed().toList(), List.copyOf(columns));
  }

  /** The selected columns of {@code input}, under the names that they have there. */
  public List<Attribute> pick(List<Attribute> input) {
    return sources.stream().map(input::get).toList();
  }

  public int[] indexes() {
    return sources.stream().mapToInt(Integer::intValue).toArray();
  }

  /**
   * Compares only the source indexes and ignores the columns' expression ids, so that Spark can
   * reuse an exchange.
   */
  @Override
  public boolean equals(Object other) {
    return other instanceof ColumnSelection that && sources.equals(that.sources);
  }

  @Override
  public int hashCode() {
    return sources.hashCode();
  }
}
