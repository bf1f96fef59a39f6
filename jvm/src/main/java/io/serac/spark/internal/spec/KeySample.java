package io.serac.spark.internal.spec;

import java.io.Serializable;
import java.util.List;

/**
 * The keys of randomly chosen rows, as bytes that compare in the order of the keys.
 *
 * @param rows the number of rows that they were chosen from
 */
public record KeySample(long rows, List<Bytes> keys) implements Serializable {}
