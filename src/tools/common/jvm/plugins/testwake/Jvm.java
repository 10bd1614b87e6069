package testwake;

import java.util.Arrays;
import java.util.Map;
import java.util.regex.Pattern;

/** Which JVMs the agent may join. */
final class Jvm {
  static final String OTHER_VERSION = "its Java is not 9 to 25";
  static final String UNUSUAL = "its JVM is started in an unusual way";

  /** Mockito's agent only lets it redefine classes. Any other may count on seeing every test. */
  private static final Pattern OTHER_AGENT = Pattern.compile(
      "-javaagent:(?![^\\s=]*/(?:mockito-core|byte-buddy-agent)-[^/\\s]*\\.jar)|-agentlib|-agentpath"
      + "|-Xrun|/org\\.jacoco\\.agent-|/clover-|/cobertura-");
  private static final Pattern OTHER_START =
      Pattern.compile("java\\.security\\.manager|java\\.system\\.class\\.loader|--limit-modules"
          + "|-XX:(?:Flags|VMOptionsFile|SharedArchiveFile|AOT)|[\\s=]@[^{]");
  /** That of Java 9. */
  private static final int OLDEST_VERSION = 53;

  private Jvm() {}

  static boolean isKnown(double classVersion) {
    return classVersion >= OLDEST_VERSION && classVersion <= ClassFile.NEWEST_VERSION;
  }

  /** Those that a JVM takes from its variables, each after a space. */
  static String optionsIn(Map<?, ?> variables) {
    StringBuilder options = new StringBuilder();
    for (String name : Arrays.asList("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"))
      options.append(' ').append(variables.get(name));
    return options.toString();
  }

  /** By its options and class path, each after a space. Empty if there is none. */
  static String reasonToRunWhole(String options) {
    if (OTHER_AGENT.matcher(options).find()) return "coverage or another agent is on";
    return OTHER_START.matcher(options).find() ? UNUSUAL : "";
  }
}
