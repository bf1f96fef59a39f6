package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.plan.operator.OperatorStrategy;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.NoOpTransactionExecutionObserver$;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.TransactionExecutionObserver;
import org.apache.spark.sql.delta.TransactionExecutionObserver$;
import scala.Function0;
import scala.Option;

/**
 * Hands Delta's commands a {@link NativeTransaction} in place of their own. Delta asks the observer
 * of the current thread for each new transaction.
 */
public final class TransactionHook implements TransactionExecutionObserver {
  private static final TransactionHook INSTANCE = new TransactionHook();

  private TransactionHook() {}

  /** Observes this thread from now on, unless someone else does. */
  public static void watchThisThread() {
    TransactionExecutionObserver$ observers = TransactionExecutionObserver$.MODULE$;
    if (observers.getObserver() instanceof NoOpTransactionExecutionObserver$) {
      observers.setObserver(INSTANCE);
    }
  }

  @Override
  public OptimisticTransaction startingTransaction(Function0<OptimisticTransaction> start) {
    OptimisticTransaction stock = start.apply();
    SparkSession session = stock.spark();
    // The thread may go on to serve a session that does not have Serac.
    boolean hasSerac =
        session
            .sessionState()
            .planner()
            .extraPlanningStrategies()
            .exists(OperatorStrategy.class::isInstance);
    return hasSerac
            && Settings.isEnabled(session, Setting.WRITE)
            && stock.getClass() == OptimisticTransaction.class
        ? new NativeTransaction(stock)
        : stock;
  }

  @Override
  public <T> T preparingCommit(Function0<T> prepare) {
    return prepare.apply();
  }

  @Override
  public TransactionExecutionObserver createChild() {
    return this;
  }

  /** Does nothing, since Delta's own method would take this observer off its thread. */
  @Override
  public void advanceToNextThreadObserver() {}

  @Override
  public Option<TransactionExecutionObserver> nextObserver() {
    return Option.empty();
  }

  @Override
  @SuppressWarnings("checkstyle:MethodName") // the setter of a Scala trait's variable
  public void nextObserver_$eq(Option<TransactionExecutionObserver> next) {}

  @Override
  public void beginDoCommit() {}

  @Override
  public void beginBackfill() {}

  @Override
  public void beginPostCommit() {}

  @Override
  public void transactionCommitted() {}

  @Override
  public void transactionAborted() {}
}
