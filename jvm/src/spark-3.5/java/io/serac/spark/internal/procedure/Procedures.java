package io.serac.spark.internal.procedure;

import io.serac.spark.internal.catalyst.Forwarding;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.jspecify.annotations.Nullable;

/**
 * Makes Serac's procedures callable on Spark 3.5, by wrapping the SQL parser. Spark 3.5 has no CALL
 * statement, and Iceberg's parser accepts only Iceberg's own procedures.
 */
public final class Procedures {
  private static final String SPACE = "(?:\\s|--[^\\n]*+|/\\*.*?\\*/)";
  private static final Pattern CALL =
      Pattern.compile(
          SPACE
              + "*+call"
              + SPACE
              + "++(`?"
              + Procedure.CATALOG
              + "`?\\s*\\..*\\))(?:;|"
              + SPACE
              + ")*+",
          Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

  private Procedures() {}

  /**
   * Returns a copy of the session, with the same catalogs and settings, that can be changed without
   * affecting the original.
   */
  static SparkSession copyOf(SparkSession session) {
    return session.cloneSession();
  }

  public static void register(SparkSessionExtensions extensions) {
    extensions.injectParser(Procedures::wrap);
  }

  /**
   * Wraps the parser. The wrapper implements all the interfaces of {@code stock}, since Iceberg
   * checks whether a parser implements Iceberg's own interface.
   */
  private static ParserInterface wrap(SparkSession session, ParserInterface stock) {
    Forwarding.Replacement parsePlan =
        (arguments, original) -> {
          CallCommand call = parse(session, stock, (String) arguments[0]);
          return call == null ? original.call() : call;
        };
    return Forwarding.whole(ParserInterface.class, stock, Map.of("parsePlan", parsePlan));
  }

  /**
   * Parses a call of a Serac procedure, or returns null for any other statement. The text after
   * CALL has the syntax of a function call, so Spark's expression parser can read it.
   */
  private static @Nullable CallCommand parse(
      SparkSession session, ParserInterface stock, String sql) throws ParseException {
    Matcher call = CALL.matcher(sql);
    if (!call.matches()
        || session.conf().contains("spark.sql.catalog." + Procedure.CATALOG)
        || !(stock.parseExpression(call.group(1)) instanceof UnresolvedFunction function)) {
      return null;
    }
    List<Expression> arguments = new ArrayList<>();
    function.arguments().foreach(arguments::add);
    List<String> names = new ArrayList<>();
    function.nameParts().foreach(names::add);
    String namespace = String.join(".", names.subList(1, names.size() - 1));
    return CallCommand.of(Procedure.named(namespace, names.get(names.size() - 1)), arguments);
  }
}
