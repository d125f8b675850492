package sds;

import java.util.concurrent.ThreadLocalRandom;

/** Makes jittered pauses that double. Times are milliseconds. */
final class Pacer {
  private final long most;
  private long ceiling;

  Pacer(long first, long most) {
    this.ceiling = first;
    this.most = most;
  }

  long next(long least) {
    // A quota saves up only one second, so longer pauses than it asks for would waste it.
    long limit = least > 0 ? Math.min(ceiling, 400) : ceiling;
    ceiling = Math.min(2 * ceiling, most);
    ThreadLocalRandom random = ThreadLocalRandom.current();
    return Math.max(least + random.nextLong(least / 10 + 1), random.nextLong(limit / 2, limit + 1));
  }

  void pause(long least) {
    sleep(next(least));
  }

  /** Leaves an interruption to the next call, which knows what has been written. */
  static void sleep(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  static long now() {
    return System.nanoTime() / 1_000_000;
  }
}
