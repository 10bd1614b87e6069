package testwake;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The job and the journal of docs/development/adapters.md. Modules built at once share it. */
final class Job {
  static final String VARIABLE = "TESTWAKE_UNITS";
  private static final String PRODUCTS = "a file or a server that the build may have made";

  final File folder;
  final String root;
  final boolean isByClass;

  private final Map<?, ?> fields;
  private final StringBuilder unwritten = new StringBuilder();
  /** By variant and name. */
  private final Map<String, String> ids = new HashMap<>();
  private final Map<String, String> outlineFiles = new HashMap<>();
  private int folders;

  Job(File folder) throws IOException {
    this.folder = folder;
    fields = read("job.json");
    root = (String) fields.get("root");
    isByClass = "test".equals(fields.get("unit"));
  }

  /** False if another test run has taken the job. The calling process is the build from here on. */
  boolean take(String tool) throws IOException {
    boolean isFirst = new File(folder, "claimed").mkdir();
    if (isFirst) {
      say("runner", tool);
      doubt(PRODUCTS, "what was built outside the class path");
      // Its scripts have been read, and count for all. Sources count by what is built from them.
      Marks.send("builds/" + PRODUCTS);
      Marks.send("in/" + Marks.SEARCH);
    } else {
      say("declined", "its command starts more than one test run");
    }
    flush();
    return isFirst;
  }

  /** `isExplained`: nothing has failed but the failed units. */
  void end(boolean isExplained) throws IOException {
    say("end", true, "explained", isExplained, "isolates", !isByClass);
    flush();
  }

  synchronized File newFolder() throws IOException {
    return Files.createDirectory(new File(folder, "records-" + ++folders).toPath()).toFile();
  }

  /** From the workspace root, which is "."; null for what lies outside it. */
  String relative(File file) throws IOException {
    String real = file.getCanonicalPath();
    if (real.equals(root)) return ".";
    return real.startsWith(root + '/') ? real.substring(root.length() + 1) : null;
  }

  synchronized void say(Object... line) {
    unwritten.append(Json.write(line)).append('\n');
  }

  synchronized void flush() throws IOException {
    try (OutputStream journal = new FileOutputStream(new File(folder, "journal"), true)) {
      journal.write(unwritten.toString().getBytes(UTF_8));
    }
    unwritten.setLength(0);
  }

  /** Gives its id. `context` is null for one that is only asked for. */
  synchronized String give(String built, String variant, Outline outline, String context)
      throws IOException {
    String id = ids.computeIfAbsent(variant + '\n' + built, key -> "" + ids.size());
    String file = outlineFiles.get(outline.text);
    if (file == null) {
      file = "outline-" + outlineFiles.size();
      Files.write(new File(folder, file).toPath(), outline.text.getBytes(UTF_8));
      outlineFiles.put(outline.text, file);
    }
    if (context == null) {
      say("outline", file, "id", id, "built", built, "variant", variant);
    } else {
      say("outline", file, "id", id, "built", built, "variant", variant, "context", context);
    }
    return id;
  }

  /** No pass that needs the context is reused once the build has started. */
  void doubt(String context, String reason) throws IOException {
    String id = give(reason, "doubt", new Outline(reason, "-"), null);
    say("context", context, "ran", new Object[] {id, "0"}, "bytes", reason);
  }

  /** The names of the outlines that testwake asks for. */
  List<String> wanted(String variant) {
    List<String> names = new ArrayList<>();
    for (Object each : (List<?>) fields.get("outline")) {
      Map<?, ?> wanted = (Map<?, ?>) each;
      if (variant.equals(wanted.get("variant"))) names.add((String) wanted.get("built"));
    }
    return names;
  }

  /**
   * The units that are reused, by the outlines given so far. The job's own are left out, since no
   * pass holds before its classes have been compared.
   */
  synchronized Set<Object> judge() throws IOException {
    flush();
    Marks.send("judge");
    if (!new File(folder, "answer.json").isFile()) return Collections.emptySet();
    Set<Object> reused = new HashSet<>((List<?>) read("answer.json").get("reused"));
    reused.retainAll(new HashSet<>((List<?>) fields.get("undecided")));
    return reused;
  }

  /** Whether a test file has not been asked for. */
  boolean isUnaffected(String file) {
    List<?> only = (List<?>) fields.get("only");
    return !only.isEmpty() && !only.contains(file);
  }

  boolean isForAnotherShard(String file) {
    Map<?, ?> share = (Map<?, ?>) fields.get("share");
    // With `only`, testwake would expect another word.
    if (share == null || !((List<?>) fields.get("only")).isEmpty()) return false;
    byte[] digest = Hasher.newDigest().digest(file.getBytes(UTF_8));
    int start = (digest[0] & 0xFF) << 16 | (digest[1] & 0xFF) << 8 | digest[2] & 0xFF;
    Object owner = ((Map<?, ?>) share.get("owners")).get(file);
    return (owner == null ? start % number(share.get("count")) + 1 : number(owner))
        != number(share.get("index"));
  }

  private static int number(Object text) {
    return (int) Double.parseDouble((String) text);
  }

  private Map<?, ?> read(String name) throws IOException {
    byte[] bytes = Files.readAllBytes(new File(folder, name).toPath());
    return (Map<?, ?>) Json.read(new String(bytes, UTF_8));
  }
}
