package testwake;

import java.util.zip.ZipFile;

/** What probes call. None may throw, since the program's own code would get the exception. */
public final class Hooks {
  static final int MOST_METHODS = 1 << 20;
  /** By number, whether a method has been noted for all the contexts that are open. */
  static final boolean[] NOTED = new boolean[MOST_METHODS];
  static Recorder recorder;
  private static Fork fork;

  private enum Event {
    RAN,
    INITIALISER_STARTS,
    INITIALISER_ENDS,
    NAMED,
    LOADS,
    LOCATED,
    UNPACKS,
    HEARD
  }

  private Hooks() {}

  public static void ran(int method) {
    if (!NOTED[method]) tell(Event.RAN, method, null, null);
  }

  public static void initialiserStarts(int method) {
    tell(Event.INITIALISER_STARTS, method, null, null);
  }

  public static void initialiserEnds(int method) {
    tell(Event.INITIALISER_ENDS, method, null, null);
  }

  public static void named(Object name) {
    if (name != null) tell(Event.NAMED, 0, name, null);
  }

  public static void loads(Object loader, Object name) {
    if (loader == recorder.loader) tell(Event.LOADS, 0, name, null);
  }

  public static void located(Object frame) {
    tell(Event.LOCATED, 0, frame, null);
  }

  /** The message of a NullPointerException may name a local variable. */
  public static void explained() {
    tell(Event.LOCATED, 0, null, null);
  }

  /** For a jar's list of entries. */
  public static void unpacks(Object jar) {
    tell(Event.UNPACKS, 0, jar, null);
  }

  /** `entry` is a ZipEntry or its name. */
  public static void unpacksEntry(Object jar, Object entry) {
    if (entry != null) tell(Event.UNPACKS, 0, jar, entry);
  }

  public static void heard(int event, Object first, Object second) {
    tell(Event.HEARD, event, first, second);
  }

  /** Loads all that `tell` needs, since a class that it loaded later would call it again. */
  static void start(Recorder started, Fork joined) {
    fork = joined;
    recorder = started;
    named("");
  }

  private static void tell(Event event, int number, Object subject, Object other) {
    try {
      switch (event) {
        case RAN:
          recorder.noteMethod(number);
          break;
        case INITIALISER_STARTS:
          recorder.startInitialiser(number);
          break;
        case INITIALISER_ENDS:
          recorder.endInitialiser(number);
          break;
        case NAMED:
          recorder.noteName((String) subject);
          break;
        case LOADS:
          recorder.startLoading((String) subject);
          break;
        case LOCATED:
          recorder.noteFrame((StackTraceElement) subject);
          break;
        case UNPACKS:
          recorder.noteUnpacking((ZipFile) subject, other);
          break;
        default:
          fork.hear(recorder, number, subject, other);
      }
    } catch (Throwable error) {
      // A test of deep recursion may have no room left for any call.
      recorder.record.doubt = "a recorder that met an error";
    }
  }
}
