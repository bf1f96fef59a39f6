package io.serac.tests.random;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;

/** The one source of chance in a round, so that its seed repeats it. */
final class Dice {
  private final Random random;

  Dice(long seed) {
    // Random's first values are nearly the same for neighbouring seeds.
    this.random = new Random(new SplittableRandom(seed).nextLong());
  }

  boolean oneIn(int odds) {
    return random.nextInt(odds) == 0;
  }

  int between(int least, int most) {
    return random.nextInt(least, most + 1);
  }

  long seed() {
    return random.nextLong();
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  @SafeVarargs
  final <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  /** At least one and at most {@code most} of the choices, in any order. */
  <T> List<T> some(List<T> choices, int most) {
    List<T> shuffled = new ArrayList<>(choices);
    Collections.shuffle(shuffled, random);
    return shuffled.subList(0, between(1, Math.min(most, shuffled.size())));
  }
}
