package testwake;

import java.io.File;

/** Sends the marks of model/marks.hpp, and names the contexts that a build and its forks share. */
final class Marks {
  static final String SHARED = "";
  static final String SEARCH = "search";
  /** It reads nothing and needs nothing. */
  static final String TOOLS_FILES = "what the build tool leaves for its forks";

  private Marks() {}

  static void send(String line) {
    new File("/testwake-mark/" + line).canRead();
  }

  static void need(String context, String needed) {
    send("need/" + context + '\n' + needed);
  }

  /** A mark is a file's name, which the locale may not be able to spell. */
  static String plain(String text) {
    StringBuilder plain = new StringBuilder();
    for (char each : text.toCharArray()) {
      if (each >= ' ' && each <= '~') {
        plain.append(each);
      } else {
        plain.append('%').append(Integer.toHexString(each)).append(';');
      }
    }
    return plain.toString();
  }

  // `run` is the name of one TestRun.

  static String ofRun(String run) {
    return plain("what the tests of " + run + " share #");
  }

  /** For a class, or for what else ClassPath has an outline of. */
  static String ofBuilt(String built, String run) {
    return plain((built.contains(" ") ? built : "the class " + built) + " #" + run);
  }

  static String ofTestClass(String name, String run) {
    return plain("the test class " + name + " #" + run);
  }

  static String ofInitialiser(String name, String run) {
    return plain("the static initialiser of " + name + " #" + run);
  }
}
