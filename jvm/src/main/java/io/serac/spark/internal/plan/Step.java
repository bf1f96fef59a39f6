package io.serac.spark.internal.plan;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;

/** What one of Serac's own nodes does to the rows of its one child. */
interface Step extends Serializable {
  String name();

  List<Attribute> output(List<Attribute> input);

  SparkPlan over(SparkPlan child);
}
