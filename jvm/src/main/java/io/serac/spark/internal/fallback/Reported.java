package io.serac.spark.internal.fallback;

import java.util.List;

/** A part of a plan that says in the {@link Report} how it ran, each time that its plan has run. */
public interface Reported {
  List<Report.Entry> reportEntries();
}
