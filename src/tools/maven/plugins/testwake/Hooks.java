package testwake;

/** What probes call. None may throw, since the program's own code would get the exception. */
public final class Hooks {
  static final int MOST_METHODS = 1 << 20;
  /** By number, whether a method has been noted for all the contexts that are open. */
  static final boolean[] NOTED = new boolean[MOST_METHODS];
  static Recorder recorder;

  private enum Event {
    RAN,
    INITIALISER_STARTS,
    INITIALISER_ENDS,
    NAMED,
    LOADS,
    LOCATED,
    SET_STARTS,
    SET_ENDS,
    FAILS
  }

  private Hooks() {}

  public static void ran(int method) {
    if (!NOTED[method]) tell(Event.RAN, method, null);
  }

  public static void initialiserStarts(int method) {
    tell(Event.INITIALISER_STARTS, method, null);
  }

  public static void initialiserEnds(int method) {
    tell(Event.INITIALISER_ENDS, method, null);
  }

  public static void named(Object name) {
    if (name != null) tell(Event.NAMED, 0, name);
  }

  public static void loads(Object loader, Object name) {
    if (loader == recorder.loader) tell(Event.LOADS, 0, name);
  }

  public static void located(Object frame) {
    tell(Event.LOCATED, 0, frame);
  }

  /** The message of a NullPointerException may name a local variable. */
  public static void explained() {
    tell(Event.LOCATED, 0, null);
  }

  public static void testSetStarting(Object entry) {
    tell(Event.SET_STARTS, 0, entry);
  }

  public static void testSetCompleted() {
    tell(Event.SET_ENDS, 0, null);
  }

  public static void testFailed() {
    tell(Event.FAILS, 0, null);
  }

  /** Loads all that `tell` needs, since a class that it loaded later would call it again. */
  static void start(Recorder started) {
    recorder = started;
    named("");
  }

  private static void tell(Event event, int method, Object subject) {
    try {
      switch (event) {
        case RAN:
          recorder.noteMethod(method);
          break;
        case INITIALISER_STARTS:
          recorder.startInitialiser(method);
          break;
        case INITIALISER_ENDS:
          recorder.endInitialiser(method);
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
        case SET_STARTS:
          recorder.startSet(subject);
          break;
        case SET_ENDS:
          recorder.endSet();
          break;
        default:
          recorder.noteFailure();
      }
    } catch (Throwable error) {
      // A test of deep recursion may have no room left for any call.
      recorder.record.doubt = "a recorder that met an error";
    }
  }
}
