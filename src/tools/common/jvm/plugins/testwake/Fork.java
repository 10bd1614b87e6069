package testwake;

import java.io.File;
import java.io.IOException;
import java.util.Collections;
import java.util.List;

/** What the agent knows of one build tool's JVM for tests: where its test classes start and end. */
abstract class Fork {
  /** Null for a class that needs no probes. Those from Probes.passEvent lead to `hear`. */
  abstract byte[] probe(boolean isOnClassPath, String path, byte[] bytes) throws IOException;

  abstract void hear(Recorder recorder, int event, Object first, Object second)
      throws InterruptedException, ReflectiveOperationException;

  /** What a jar of the tool's own adds to the class path. */
  List<File> entriesNamedBy(File jar) throws IOException {
    return Collections.emptyList();
  }

  /** False if the tool has not done what its probes were there to hear. */
  boolean isWhole() {
    return true;
  }
}
