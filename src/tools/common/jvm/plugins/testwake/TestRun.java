package testwake;

import java.io.File;
import java.io.IOException;
import java.util.Collection;
import java.util.List;

/** A build tool's run of one module's tests, once its settings are final and before it starts. */
interface TestRun {
  ClassPath classPath(String root) throws ReflectiveOperationException, IOException;

  List<?> testSourceFolders() throws ReflectiveOperationException;

  /** Where the tool leaves what its forks start from. */
  List<File> ownFolders() throws ReflectiveOperationException;

  boolean canLeaveOutClasses() throws ReflectiveOperationException;

  /** False if the tool picks the tests by class files that no fork need load. */
  boolean forksFindTheTests();

  boolean failsWithoutTests();

  /**
   * With their nested classes. With `explainsEmptyRun`, it is no fault of the module's if no test
   * is then left.
   */
  void exclude(Collection<String> classes, boolean explainsEmptyRun)
      throws ReflectiveOperationException, IOException;

  void skip() throws ReflectiveOperationException;

  /** In front of the user's own options for the JVM. */
  void addOptions(List<String> options) throws ReflectiveOperationException;
}
