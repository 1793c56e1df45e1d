// Generated .sps texts, with every statement and key. Most can be read, and many are legal.
#ifndef SPS_TESTS_FUZZ_STATEMENTS_H
#define SPS_TESTS_FUZZ_STATEMENTS_H

#include "fuzz/bytes.h"

enum { MOST_GENERATED_TEXT = 1 << 14 };

// Ends the text with a NUL, and returns its length.
size_t generate_text(Bytes bytes, char text[MOST_GENERATED_TEXT]);

#endif
