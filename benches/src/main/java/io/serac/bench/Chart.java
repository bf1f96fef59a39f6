package io.serac.bench;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Speed-ups as bars in SVG. The scale is logarithmic, and a bar starts at stock's speed. */
final class Chart {
  private static final int STOCK_X = 240;
  private static final int PIXELS_PER_DOUBLING = 90;
  private static final int TOP = 50;
  private static final int GAP = 6;
  private static final int BAR_HEIGHT = 11;
  private static final List<String> COLOURS = List.of("#0b6e99", "#d9822b", "#2e7d32");

  private final List<Engine> engines;
  private final StringBuilder bars = new StringBuilder();
  private int bottom = TOP;

  Chart(List<Engine> engines) {
    this.engines = engines;
  }

  /** Takes a speed-up for each engine, or zero where it was not measured. */
  void add(String workload, double... speedUps) {
    bars.append(text(10, bottom + 15, "black", workload));
    for (int engine = 0; engine < engines.size(); engine++) {
      if (speedUps[engine] > 0) {
        bar(bottom, speedUps[engine], COLOURS.get(engine));
      }
      bottom += BAR_HEIGHT;
    }
    bottom += GAP;
  }

  private String legend() {
    return IntStream.range(0, engines.size())
        .mapToObj(at -> text(STOCK_X + 100 + 50 * at, 20, COLOURS.get(at), engines.get(at).title()))
        .collect(Collectors.joining());
  }

  private void bar(int y, double speedUp, String colour) {
    int end = STOCK_X + (int) Math.round(PIXELS_PER_DOUBLING * Math.log(speedUp) / Math.log(2));
    bars.append(rectangle(Math.min(STOCK_X, end), y, Math.abs(end - STOCK_X), BAR_HEIGHT, colour));
    bars.append(
        text(
            Math.max(STOCK_X, end) + 4,
            y + BAR_HEIGHT - 1,
            colour,
            String.format(Locale.ROOT, "%.1fx", speedUp)));
  }

  private static String rectangle(int x, int y, int width, int height, String colour) {
    return "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>\n"
        .formatted(x, y, width, height, colour);
  }

  private static String text(int x, int y, String colour, String text) {
    return "<text x='%d' y='%d' fill='%s'>%s</text>\n".formatted(x, y, colour, text);
  }

  @Override
  public String toString() {
    int width = STOCK_X + 6 * PIXELS_PER_DOUBLING;
    return "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>\n"
            .formatted(width, bottom)
        + rectangle(0, 0, width, bottom, "white")
        + text(10, 20, "black", "Speed-up over stock, on a logarithmic scale")
        + legend()
        + text(STOCK_X - 14, TOP - 10, "gray", "stock")
        + rectangle(STOCK_X, TOP - 6, 1, bottom, "gray")
        + bars
        + "</svg>\n";
  }
}
