package sds;

import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Makes a lazy Stream of pages. Stream.flatMap would not stay lazy under an iterator. */
final class Pages {
  private Pages() {}

  /** Fetch returns null at the end. */
  static <T> Stream<T> flatten(Supplier<List<T>> fetch) {
    return StreamSupport.stream(
        new Spliterators.AbstractSpliterator<T>(Long.MAX_VALUE, Spliterator.ORDERED) {
          private Iterator<T> page = Collections.emptyIterator();

          @Override
          public boolean tryAdvance(Consumer<? super T> action) {
            while (!page.hasNext()) {
              List<T> next = fetch.get();
              if (next == null) {
                return false;
              }
              page = next.iterator();
            }
            action.accept(page.next());
            return true;
          }
        },
        false);
  }
}
