package io.serac.kit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;

/** Passes HTTP on to a loopback port byte for byte. It counts, delays and spoils requests. */
public final class Proxy {
  /** What befalls a request. */
  public enum Fault {
    NONE,
    THROTTLE,
    EXPIRED_TOKEN,
    /** The connection is reset in the middle of the answer. */
    RESET,
    /** The answer ends early. */
    SHORT_READ
  }

  /** Past an answer's head, and within any but the smallest body. */
  private static final int SPOILED_AFTER_BYTES = 2000;

  private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final int serverPort;
  private final Queue<Request> requests = new ConcurrentLinkedQueue<>();
  private final AtomicLong bytes = new AtomicLong();
  private volatile Duration latency = Duration.ZERO;
  private volatile Function<Request, Fault> faults = request -> Fault.NONE;

  Proxy(int serverPort) throws IOException {
    this.serverPort = serverPort;
    inBackground(
        () -> {
          while (true) {
            Socket client = listener.accept();
            inBackground(() -> new Connection(client).passRequests());
          }
        });
  }

  public String url() {
    return "http://127.0.0.1:" + listener.getLocalPort();
  }

  public void delayEachRequest(Duration delay) {
    latency = delay;
  }

  public void spoil(Function<Request, Fault> choice) {
    faults = choice;
  }

  /** The requests since the last call. */
  public List<Request> takeRequests() {
    return Stream.generate(requests::poll).takeWhile(Objects::nonNull).toList();
  }

  /** The bytes passed in either direction since the last call. */
  public long takeBytes() {
    return bytes.getAndSet(0);
  }

  private interface Work {
    void run() throws IOException, InterruptedException;
  }

  private static void inBackground(Work work) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException | InterruptedException closed) {
                // Either side may hang up at any time, and the other then sees that.
              }
            },
            "proxy");
    thread.setDaemon(true);
    thread.start();
  }

  private final class Connection {
    private final Socket client;
    private final Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
    private final InputStream fromClient;
    private volatile Fault ofAnswer = Fault.NONE;

    Connection(Socket client) throws IOException {
      this.client = client;
      this.fromClient = new BufferedInputStream(client.getInputStream());
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
    }

    void passRequests() throws IOException, InterruptedException {
      inBackground(this::passAnswers);
      try (client;
          server) {
        while (true) {
          String head = readThrough("\r\n\r\n");
          Request request = Request.parse(head);
          requests.add(request);
          Thread.sleep(latency.toMillis());
          Fault fault = faults.apply(request);
          if (fault == Fault.THROTTLE || fault == Fault.EXPIRED_TOKEN) {
            refuse(request, fault);
            return;
          }
          ofAnswer = fault;
          server.getOutputStream().write(head.getBytes(ISO_8859_1));
          passBody(request, server.getOutputStream());
        }
      }
    }

    private void passBody(Request request, OutputStream target) throws IOException {
      if (!request.header("transfer-encoding").equals("chunked")) {
        pass(Long.parseLong("0" + request.header("content-length")), target);
        return;
      }
      for (long size = 1; size > 0; ) {
        String line = readThrough("\r\n");
        target.write(line.getBytes(ISO_8859_1));
        size = Long.parseLong(line.strip(), 16);
        pass(size + 2, target);
      }
    }

    private void pass(long length, OutputStream target) throws IOException {
      for (long left = length; left > 0; ) {
        byte[] part = fromClient.readNBytes((int) Math.min(left, 1 << 16));
        if (part.length == 0) {
          throw new EOFException();
        }
        target.write(part);
        bytes.addAndGet(part.length);
        left -= part.length;
      }
    }

    /** As S3 does, it quotes what it refuses, in hexadecimal too. */
    private void refuse(Request request, Fault fault) throws IOException {
      if (request.header("expect").isEmpty()) {
        passBody(request, OutputStream.nullOutputStream());
      }
      boolean throttles = fault == Fault.THROTTLE;
      String signature = throttles ? "" : request.header("authorization");
      String body =
          "<Error><Code>%s</Code><Message>%1$s %s</Message><CanonicalRequestBytes>%s</CanonicalRequestBytes></Error>"
              .formatted(
                  throttles ? "SlowDown" : "ExpiredToken",
                  signature,
                  HexFormat.of().formatHex(signature.getBytes(ISO_8859_1)));
      String answer =
          "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s"
              .formatted(throttles ? "503 Slow Down" : "400 Bad Request", body.length(), body);
      client.getOutputStream().write(answer.getBytes(ISO_8859_1));
    }

    private void passAnswers() throws IOException {
      try (client;
          server) {
        byte[] buffer = new byte[1 << 16];
        long spoiledBytes = 0;
        for (int length; (length = server.getInputStream().read(buffer)) > 0; ) {
          spoiledBytes = ofAnswer == Fault.NONE ? 0 : spoiledBytes + length;
          long excess = Math.max(0, spoiledBytes - SPOILED_AFTER_BYTES);
          bytes.addAndGet(length - excess);
          client.getOutputStream().write(buffer, 0, (int) (length - excess));
          if (excess > 0) {
            client.setSoLinger(ofAnswer == Fault.RESET, 0);
            return;
          }
        }
      }
    }

    private String readThrough(String end) throws IOException {
      StringBuilder text = new StringBuilder();
      while (text.length() < end.length() || text.indexOf(end, text.length() - end.length()) < 0) {
        int next = fromClient.read();
        if (next < 0) {
          throw new EOFException();
        }
        text.append((char) next);
      }
      return text.toString();
    }
  }
}
