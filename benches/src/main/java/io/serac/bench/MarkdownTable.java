package io.serac.bench;

import java.util.ArrayList;
import java.util.List;

/** A Markdown table, padded so that it also reads well in a terminal. */
final class MarkdownTable {
  private final List<List<String>> rows = new ArrayList<>();
  private final int[] widths;

  MarkdownTable(String... headings) {
    widths = new int[headings.length];
    add(headings);
  }

  void add(String... cells) {
    for (int column = 0; column < widths.length; column++) {
      widths[column] = Math.max(widths[column], cells[column].length());
    }
    rows.add(List.of(cells));
  }

  /** The first column is aligned left, and the figures after it right. */
  @Override
  public String toString() {
    List<String> rule = new ArrayList<>();
    for (int width : widths) {
      rule.add("-".repeat(width - 1) + (rule.isEmpty() ? "-" : ":"));
    }
    List<String> lines = new ArrayList<>(rows.stream().map(this::line).toList());
    lines.add(1, line(rule));
    return String.join("\n", lines);
  }

  private String line(List<String> cells) {
    StringBuilder line = new StringBuilder("|");
    for (int column = 0; column < widths.length; column++) {
      String cell = cells.get(column);
      String padding = " ".repeat(widths[column] - cell.length());
      line.append(' ').append(column == 0 ? cell + padding : padding + cell).append(" |");
    }
    return line.toString();
  }
}
