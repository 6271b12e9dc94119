// Prints names that users chose, such as those of files and classes, so that a terminal shows them and obeys nothing.
#ifndef YOLITH_TERMINAL_H
#define YOLITH_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// The bytes of the character that starts here, or 0 if they are not UTF-8. `code` gets its number, or else the byte.
size_t read_character(const char *text, uint32_t *code);

// Whether a character is a control code, or a mark that reorders a line.
bool is_control(uint32_t code);

// Prints text, with such characters and any bytes that are not UTF-8 as escapes like \x1b.
void print_text(FILE *file, const char *text);

// Prints a line on standard error. `kind` is "error" or "warning".
void print_message(const char *kind, const char *message);

#endif
