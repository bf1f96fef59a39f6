package io.serac.bench;

import io.trino.tpch.LineItem;
import io.trino.tpch.LineItemGenerator;
import java.math.BigDecimal;
import java.sql.Date;
import java.time.LocalDate;
import java.util.Iterator;
import java.util.stream.StreamSupport;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Generates the rows of TPC-H's lineitem. */
final class LineItems {
  static final StructType SCHEMA =
      StructType.fromDDL(
          """
          l_orderkey bigint, l_partkey bigint, l_suppkey bigint, l_linenumber int,
          l_quantity decimal(15,2), l_extendedprice decimal(15,2),
          l_discount decimal(15,2), l_tax decimal(15,2),
          l_returnflag string, l_linestatus string,
          l_shipdate date, l_commitdate date, l_receiptdate date,
          l_shipinstruct string, l_shipmode string, l_comment string
          """);

  private LineItems() {}

  /** Six million rows for each unit of scale, in order of {@code l_orderkey}. */
  static Dataset<Row> generate(SparkSession spark, double scale, int parts) {
    FlatMapFunction<Long, Row> rowsOfPart = part -> rows(scale, part.intValue(), parts);
    return spark.range(1, parts + 1, 1, parts).flatMap(rowsOfPart, Encoders.row(SCHEMA));
  }

  private static Iterator<Row> rows(double scale, int part, int parts) {
    return StreamSupport.stream(new LineItemGenerator(scale, part, parts).spliterator(), false)
        .map(LineItems::row)
        .iterator();
  }

  private static Row row(LineItem item) {
    return RowFactory.create(
        item.getOrderKey(),
        item.getPartKey(),
        item.getSupplierKey(),
        item.getLineNumber(),
        hundredths(item.getQuantity() * 100),
        hundredths(item.getExtendedPriceInCents()),
        hundredths(item.getDiscountPercent()),
        hundredths(item.getTaxPercent()),
        item.getReturnFlag(),
        item.getStatus(),
        date(item.getShipDate()),
        date(item.getCommitDate()),
        date(item.getReceiptDate()),
        item.getShipInstructions(),
        item.getShipMode(),
        item.getComment());
  }

  private static BigDecimal hundredths(long count) {
    return BigDecimal.valueOf(count, 2);
  }

  private static Date date(int epochDay) {
    return Date.valueOf(LocalDate.ofEpochDay(epochDay));
  }
}
