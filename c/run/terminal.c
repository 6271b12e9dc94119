#include "terminal.h"

#include <inttypes.h>

size_t read_character(const char *text, uint32_t *code) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  const unsigned char *bytes = (const unsigned char *)text;
  if ((*code = *bytes) < 0x80) return 1;
  const size_t size = *bytes < 0xC0 ? 0 : *bytes < 0xE0 ? 2 : *bytes < 0xF0 ? 3 : *bytes < 0xF8 ? 4 : 0;
  uint32_t whole = *bytes & (0x7Fu >> size);
  for (size_t i = 1; i < size; ++i) {
    if (bytes[i] >> 6 != 2) return 0;
    whole = whole << 6 | (bytes[i] & 0x3Fu);
  }
  if (!size || whole < least[size] || whole > 0x10FFFF || whole >> 11 == 0xD800 >> 11) return 0;
  *code = whole;
  return size;
}

bool is_control(uint32_t code) {
  return code < 0x20 || (0x7F <= code && code < 0xA0) || (0x2028 <= code && code <= 0x202E) ||
         (0x2066 <= code && code <= 0x2069);
}

void print_text(FILE *file, const char *text) {
  while (*text) {
    uint32_t code;
    const size_t size = read_character(text, &code);
    if (size && !is_control(code)) {
      fwrite(text, 1, size, file);
    } else {
      fprintf(file, code < 0x100 ? "\\x%02" PRIx32 : "\\u%04" PRIx32, code);
    }
    text += size ? size : 1;
  }
}

void print_message(const char *kind, const char *message) {
  fprintf(stderr, "yolith-run: %s: ", kind);
  print_text(stderr, message);
  putc('\n', stderr);
}
