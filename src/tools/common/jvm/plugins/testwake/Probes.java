package testwake;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import testwake.ClassFile.Attribute;
import testwake.ClassFile.Member;

/**
 * Puts a call of one of the Hooks at the start of methods. It adds no member, which reflection
 * would show, and moves no instruction against another, so jumps stay as they are.
 */
final class Probes {
  /** A multiple of four, to which the tables of switches are aligned. */
  private static final int SIZE = 8;
  private static final int MOST_ARGUMENTS = 3;
  private static final int LARGEST = 0xFFFF;
  private static final byte BIPUSH = 16;
  private static final byte LDC_W = 19;
  private static final byte ALOAD_0 = 42;
  private static final byte RETURN = (byte) 177;
  private static final byte INVOKESTATIC = (byte) 184;

  private final ClassFile file;
  private final ByteArrayOutputStream constants = new ByteArrayOutputStream();
  private final DataOutputStream pool = new DataOutputStream(constants);
  private int count;
  private final Map<String, Integer> hooks = new HashMap<>();
  private final Map<Member, byte[]> entries = new HashMap<>();
  private final Map<Member, byte[]> exits = new HashMap<>();

  Probes(ClassFile file) {
    this.file = file;
    count = file.pool.length;
  }

  void passNumber(Member method, String hook, int number) throws IOException {
    entries.put(method, callWithNumber(hook, number));
  }

  /** Only where the method ends in its return, as every initialiser from javac does. */
  void passNumberAtEnd(Member method, String hook, int number) throws IOException {
    exits.put(method, callWithNumber(hook, number));
  }

  /** `slots` are at most two of the first four local variables. */
  void passObjects(Member method, String hook, int... slots) throws IOException {
    byte[] code = new byte[SIZE];
    StringBuilder descriptor = new StringBuilder("(");
    for (int at = 0; at < slots.length; ++at) {
      code[at] = (byte) (ALOAD_0 + slots[at]);
      descriptor.append("Ljava/lang/Object;");
    }
    put(code, slots.length, INVOKESTATIC, hook(hook, descriptor + ")V"));
    entries.put(method, code);
  }

  /** For Fork.hear. The slots are as above, and the event is below 128. */
  void passEvent(Member method, int event, int first, int second) throws IOException {
    byte[] code = new byte[SIZE];
    code[0] = BIPUSH;
    code[1] = (byte) event;
    code[2] = (byte) (ALOAD_0 + first);
    code[3] = (byte) (ALOAD_0 + second);
    put(code, 4, INVOKESTATIC, hook("heard", "(ILjava/lang/Object;Ljava/lang/Object;)V"));
    entries.put(method, code);
  }

  boolean isEmpty() {
    return entries.isEmpty();
  }

  byte[] write() throws IOException {
    if (count > LARGEST) throw new IOException("too many constants");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    copy(out, 0, 8);
    out.writeShort(count);
    copy(out, 10, file.poolEnd);
    constants.writeTo(out);
    int done = file.poolEnd;
    for (Member method : file.methods) {
      Attribute code = ClassFile.find(method.attributes, "Code");
      if (code == null || !entries.containsKey(method)) continue;
      copy(out, done, code.start - 4);
      byte[] content = withProbes(code, entries.get(method), exits.get(method));
      out.writeInt(content.length);
      out.write(content);
      done = code.end;
    }
    copy(out, done, file.bytes.length);
    return bytes.toByteArray();
  }

  private static void put(byte[] code, int at, byte opcode, int index) {
    code[at] = opcode;
    code[at + 1] = (byte) (index >> 8);
    code[at + 2] = (byte) index;
  }

  private byte[] callWithNumber(String hook, int number) throws IOException {
    byte[] code = new byte[SIZE];
    pool.writeByte(ClassFile.INTEGER);
    pool.writeInt(number);
    put(code, 0, LDC_W, count++);
    put(code, 3, INVOKESTATIC, hook(hook, "(I)V"));
    return code;
  }

  private int addText(String text) throws IOException {
    pool.writeByte(ClassFile.UTF8);
    pool.writeUTF(text);
    return count++;
  }

  private int add(int tag, int... indexes) throws IOException {
    pool.writeByte(tag);
    for (int index : indexes) pool.writeShort(index);
    return count++;
  }

  private int hook(String name, String descriptor) throws IOException {
    if (!hooks.containsKey(name)) {
      hooks.put(name,
          add(ClassFile.METHOD, add(ClassFile.CLASS, addText("testwake/Hooks")),
              add(ClassFile.NAME_AND_TYPE, addText(name), addText(descriptor))));
    }
    return hooks.get(name);
  }

  private void copy(DataOutputStream out, int start, int end) throws IOException {
    out.write(file.bytes, start, end - start);
  }

  private byte[] withProbes(Attribute code, byte[] entry, byte[] exit) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    int start = code.start + 8;
    int end = start + file.u4(code.start + 4);
    boolean hasExit = exit != null && Instructions.endsWith(file, code, RETURN);
    int size = end - start + (hasExit ? 2 * SIZE : SIZE);
    if (size > LARGEST) throw new IOException("too long a method");
    out.writeShort(file.u2(code.start) + MOST_ARGUMENTS);
    copy(out, code.start + 2, code.start + 4);
    out.writeInt(size);
    out.write(entry);
    copy(out, start, hasExit ? end - 1 : end);
    if (hasExit) {
      out.write(exit);
      out.write(RETURN);
    }
    int at = end + 2;
    copy(out, end, at);
    for (int left = file.u2(end); left > 0; --left, at += 8) {
      for (int field = 0; field < 6; field += 2) out.writeShort(file.u2(at + field) + SIZE);
      copy(out, at + 6, at + 8);
    }
    List<Attribute> attributes = new ArrayList<>();
    file.readAttributes(at, attributes);
    out.writeShort(attributes.size());
    for (Attribute attribute : attributes) {
      byte[] content = shifted(attribute);
      copy(out, attribute.start - 6, attribute.start - 4);
      out.writeInt(content.length);
      out.write(content);
    }
    return bytes.toByteArray();
  }

  private byte[] shifted(Attribute attribute) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    int at = Math.min(attribute.start + 2, attribute.end);
    copy(out, attribute.start, at);
    if (attribute.name.equals("StackMapTable")) {
      for (int shift = SIZE; at < attribute.end; shift = 0) at = copyFrame(out, at, shift);
    } else if (attribute.name.equals("LineNumberTable")) {
      for (; at < attribute.end; at += 4) {
        out.writeShort(file.u2(at) == 0 ? 0 : file.u2(at) + SIZE);
        copy(out, at + 2, at + 4);
      }
    } else if (attribute.name.startsWith("LocalVariable")) {
      for (; at < attribute.end; at += 10) {
        out.writeShort(file.u2(at) == 0 ? 0 : file.u2(at) + SIZE);
        out.writeShort(file.u2(at + 2) + (file.u2(at) == 0 ? SIZE : 0));
        copy(out, at + 4, at + 10);
      }
    } else {
      copy(out, at, attribute.end);
    }
    return bytes.toByteArray();
  }

  // These two give the place after what they have copied.

  private int copyFrame(DataOutputStream out, int start, int shift) throws IOException {
    int kind = file.u1(start);
    boolean isShort = kind < 128;
    int at = start + (isShort ? 1 : 3);
    if (isShort) kind = kind < 64 ? 251 : 247;
    out.writeByte(kind);
    out.writeShort((isShort ? file.u1(start) % 64 : file.u2(start + 1)) + shift);
    if (kind != 255) return copyTypes(out, at, kind == 247 ? 1 : Math.max(0, kind - 251));
    for (int list = 0; list < 2; ++list) {
      copy(out, at, at + 2);
      at = copyTypes(out, at + 2, file.u2(at));
    }
    return at;
  }

  private int copyTypes(DataOutputStream out, int start, int types) throws IOException {
    int at = start;
    for (int left = types; left > 0; --left) {
      int tag = file.u1(at++);
      out.writeByte(tag);
      if (tag < 7) continue;
      // An object that is not yet initialised is known by the place that made it.
      out.writeShort(file.u2(at) + (tag == 8 ? SIZE : 0));
      at += 2;
    }
    return at;
  }
}
