#include "targets/amd/gfx1250/schedule/unfold.h"

#include "support/bisect.h"

// The first of the instruction's line, or NULL.
static const Folded *find_folded(const Listing *listing, const Instruction *instruction) {
  int32_t line = (int32_t)instruction->line;
  int32_t count = listing->folded.count;
  int32_t at = count ? FIRST_AT_LEAST(Folded, line, listing->folded.items, count, line) : 0;
  return at < count && listing->folded.items[at].line == line ? &listing->folded.items[at] : NULL;
}

bool can_unfold(const Listing *listing, const Instruction *instruction) {
  return instruction->kind != KIND_DIRECTIVE && !(instruction->flags & IS_GLUED) &&
         find_folded(listing, instruction);
}

static void add_as_comment(Text *text, Span lines) {
  while (lines.length) {
    text_add(text, "// ");
    text_add_span(text, span_cut(&lines, '\n'));
    text_add_char(text, '\n');
  }
}

void unfold(Arena *arena, const Listing *listing, Instruction *instruction) {
  const Folded *folded = find_folded(listing, instruction);
  const Folded *end = listing->folded.items + listing->folded.count;
  int32_t line = folded->line;
  Text text = {.arena = arena};
  Instruction *at = instruction;
  while (at->text.length == 0) {
    at--;
  }
  text_add_span(&text, span_between(at->text.start, folded->statement.start));
  if (instruction->flags & IS_EXPANDED) {
    add_as_comment(&text, folded->statement);
  } else {
    while (is_blank(VEC_LAST(&text))) {
      text.count--;
    }
    text_add_span(&text, listing->newline);
  }
  if (at->kind == KIND_DIRECTIVE) {
    at->text = text_span(&text);
    text = (Text){.arena = arena};
  }
  while (at->kind == KIND_DIRECTIVE) {
    at++;
  }
  for (; folded < end && folded->line == line; folded++, at++) {
    at->line_at = (uint32_t)text.count;
    text_add_char(&text, '\t');
    text_add_span(&text, folded->text);
    at->text = text_span(&text);
    at->flags &= ~(uint32_t)IS_EXPANDED;
    text = (Text){.arena = arena};
  }
}
