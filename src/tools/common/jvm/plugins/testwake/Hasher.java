package testwake;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** SHA-256 of fields, each with its size, so that neighbours cannot run together. */
final class Hasher {
  private final MessageDigest digest = newDigest();

  static MessageDigest newDigest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException error) {
      throw new IllegalStateException(error);
    }
  }

  Hasher add(int number) {
    for (int shift = 24; shift >= 0; shift -= 8) digest.update((byte) (number >> shift));
    return this;
  }

  Hasher add(byte[] bytes, int start, int end) {
    add(end - start).digest.update(bytes, start, end - start);
    return this;
  }

  Hasher add(byte[] bytes) {
    return add(bytes, 0, bytes.length);
  }

  /** By its chars, since an encoding would merge those that it cannot express. */
  Hasher add(String text) {
    byte[] bytes = new byte[2 * text.length()];
    for (int at = 0; at < text.length(); ++at) {
      bytes[2 * at] = (byte) (text.charAt(at) >> 8);
      bytes[2 * at + 1] = (byte) text.charAt(at);
    }
    return add(bytes);
  }

  String finish() {
    byte[] bytes = digest.digest();
    StringBuilder hex = new StringBuilder();
    for (int at = 0; at < 16; ++at) {
      hex.append(Character.forDigit(bytes[at] >> 4 & 15, 16));
      hex.append(Character.forDigit(bytes[at] & 15, 16));
    }
    return hex.toString();
  }
}
