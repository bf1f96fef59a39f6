package io.serac.bench;

import java.util.Locale;
import java.util.Optional;

/** Speed-ups as bars in SVG. The scale is logarithmic, and a bar starts at stock's speed. */
final class Chart {
  private static final int STOCK_X = 240;
  private static final int PIXELS_PER_DOUBLING = 90;
  private static final int TOP = 50;
  private static final int ROW_HEIGHT = 28;
  private static final int BAR_HEIGHT = 11;
  private static final String SERAC = "#0b6e99";
  private static final String COMET = "#d9822b";

  private final StringBuilder bars = new StringBuilder();
  private int bottom = TOP;

  void add(String workload, double serac, Optional<Double> comet) {
    bars.append(text(10, bottom + 15, "black", workload));
    bar(bottom, serac, SERAC);
    comet.ifPresent(speedUp -> bar(bottom + BAR_HEIGHT, speedUp, COMET));
    bottom += ROW_HEIGHT;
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
        + text(STOCK_X + 100, 20, SERAC, "Serac")
        + text(STOCK_X + 150, 20, COMET, "Comet")
        + text(STOCK_X - 14, TOP - 10, "gray", "stock")
        + rectangle(STOCK_X, TOP - 6, 1, bottom, "gray")
        + bars
        + "</svg>\n";
  }
}
