// Looks things up in an operation's text.
#include "targets/ascend/pto/pto.h"

#include "targets/ascend/pto/scanner.h"

static Span value_at(Span rest) {
  rest = span_trim(rest);
  if (span_starts(rest, "\"")) {
    span_cut(&rest, '"');
    return span_cut(&rest, '"');
  }
  size_t length = 0;
  while (length < rest.length && !is_blank(rest.start[length]) &&
         !strchr(",})>", rest.start[length])) {
    length++;
  }
  return (Span){rest.start, length};
}

Span pto_attribute(const PtoOp *op, const char *key) {
  Span rest = op->text;
  for (const char *at = span_find(rest, key); at; at = span_find(rest, key)) {
    rest = span_between(at + strlen(key), span_end(rest));
    Span after = span_starts(rest, "\"") ? span_between(rest.start + 1, span_end(rest)) : rest;
    after = span_trim(after);
    bool starts_word = at == op->text.start || (!is_word_char(at[-1]) && at[-1] != '%');
    if (starts_word && span_starts(after, "=")) {
      return value_at(span_between(after.start + 1, span_end(after)));
    }
  }
  return (Span){op->text.start, 0};
}

int64_t pto_integer_attribute(const PtoOp *op, const char *key, int64_t otherwise) {
  int64_t value = 0;
  return span_to_integer(pto_attribute(op, key), &value) ? value : otherwise;
}

Span pto_symbol(const PtoOp *op) {
  Span rest = op->text;
  span_cut(&rest, '@');
  return span_trim(span_cut(&rest, '('));
}

bool pto_is_placed(const PtoFile *file, const PtoOp *op) {
  Span rest = span_between(span_end(op->name), span_end(op->text));
  Scanner scanner = scanner_over(rest, file->separator);
  return scanner_take(&scanner, "addr");
}
