package testwake;

import java.util.ArrayList;
import java.util.List;
import testwake.ClassFile.Attribute;

/**
 * Adds a method's code to its meaning. Jumps count in instructions, since loading a constant takes
 * one byte more once its index is large.
 */
final class Instructions {
  private static final int LDC = 18;
  private static final int LDC_W = 19;
  private static final int IINC = 132;
  private static final int TABLESWITCH = 170;
  private static final int LOOKUPSWITCH = 171;
  private static final int WIDE = 196;

  /** By opcode, an instruction's size. 0 is for the three whose size varies. */
  private static final String SIZES = "11111111111111112323322222111111"
      + "11111111111111111111112222211111"
      + "11111111111111111111111111111111"
      + "11111111111111111111111111111111"
      + "11113111111111111111111113333333"
      + "33333333320011111133333335532311"
      + "3311043355";

  private final ClassFile file;
  private final Meaning meaning;
  private final int start;
  private final int end;
  /** By offset, the number of the instruction there. */
  private final int[] numbers;

  private Instructions(ClassFile file, Attribute code, Meaning meaning) {
    this.file = file;
    this.meaning = meaning;
    start = code.start + 8;
    end = start + file.u4(code.start + 4);
    numbers = new int[end - start + 1];
  }

  static void add(ClassFile file, Attribute code, Meaning meaning) {
    new Instructions(file, code, meaning).addAll();
  }

  static boolean endsWith(ClassFile file, Attribute code, byte opcode) {
    Instructions all = new Instructions(file, code, null);
    int at = all.start;
    while (at + all.sizeAt(at) < all.end) at += all.sizeAt(at);
    return file.bytes[at] == opcode;
  }

  private void addAll() {
    int count = 0;
    for (int at = start; at < end; at += sizeAt(at)) numbers[at - start] = count++;
    numbers[end - start] = count;
    meaning.digest.add(count);
    for (int at = start; at < end; at += sizeAt(at)) addInstruction(at);
    int at = end + 2;
    for (int left = file.u2(end); left > 0; --left, at += 8) {
      for (int field = 0; field < 6; field += 2) addPlace(start + file.u2(at + field));
      meaning.addConstants(at + 6, 1);
    }
    List<Attribute> attributes = new ArrayList<>();
    file.readAttributes(at, attributes);
    // Reflection does not reach those inside a method.
    attributes.remove(ClassFile.find(attributes, "RuntimeVisibleTypeAnnotations"));
    meaning.addAttributes(attributes);
  }

  private int tableOf(int at) {
    return start + ((at - start + 4) & ~3);
  }

  private int sizeAt(int at) {
    int table = tableOf(at);
    switch (file.u1(at)) {
      case TABLESWITCH:
        return table - at + 12 + 4 * (file.u4(table + 8) - file.u4(table + 4) + 1);
      case LOOKUPSWITCH:
        return table - at + 8 + 8 * file.u4(table + 4);
      case WIDE:
        return file.u1(at + 1) == IINC ? 6 : 4;
      default:
        return SIZES.charAt(file.u1(at)) - '0';
    }
  }

  private void addPlace(int at) {
    meaning.digest.add(numbers[at - start]);
  }

  private void addInstruction(int at) {
    int opcode = file.u1(at);
    int next = at + sizeAt(at);
    meaning.digest.add(opcode == LDC_W ? LDC : opcode);
    if (opcode == LDC) {
      meaning.addConstant(file.u1(at + 1));
    } else if (opcode == LDC_W || opcode == 20) {
      meaning.addConstant(file.u2(at + 1));
    } else if ((opcode >= 178 && opcode <= 187) || opcode == 189 || opcode == 192 || opcode == 193
        || opcode == 197) {
      meaning.addConstant(file.u2(at + 1));
      meaning.digest.add(file.bytes, at + 3, next);
    } else if ((opcode >= 153 && opcode <= 168) || opcode == 198 || opcode == 199) {
      addPlace(at + (short) file.u2(at + 1));
    } else if (opcode >= 200) {
      addPlace(at + file.u4(at + 1));
    } else if (opcode == TABLESWITCH || opcode == LOOKUPSWITCH) {
      for (int word = 0, field = tableOf(at); field < next; ++word, field += 4) {
        if (word == 0 || (word > 2 && (opcode == TABLESWITCH || word % 2 == 1))) {
          addPlace(at + file.u4(field));
        } else {
          meaning.digest.add(file.u4(field));
        }
      }
    } else if (next > at + 1) {
      meaning.digest.add(file.bytes, at + 1, next);
    }
  }
}
