package io.serac.tests.support;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.Property;

/** What Serac logs in this JVM. */
public final class Logs {
  private Logs() {}

  public static List<String> warningsDuring(Runnable work) {
    List<String> messages = new CopyOnWriteArrayList<>();
    AbstractAppender collector =
        new AbstractAppender("collector", null, null, false, Property.EMPTY_ARRAY) {
          @Override
          public void append(LogEvent event) {
            messages.add(event.getMessage().getFormattedMessage());
          }
        };
    collector.start();
    var serac =
        ((LoggerContext) LogManager.getContext(false))
            .getConfiguration()
            .getLoggerConfig("io.serac");
    serac.addAppender(collector, null, null);
    try {
      work.run();
      return messages;
    } finally {
      serac.removeAppender(collector.getName());
    }
  }
}
