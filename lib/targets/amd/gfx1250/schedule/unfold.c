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
  bool is_written_label =
      instruction->kind == KIND_DIRECTIVE && !(instruction->flags & IS_EXPANDED);
  return !is_written_label && !(instruction->flags & IS_GLUED) && find_folded(listing, instruction);
}

static void add_as_comment(Text *text, Span lines) {
  while (lines.length) {
    text_add(text, "// ");
    text_add_span(text, span_cut(&lines, '\n'));
    text_add_char(text, '\n');
  }
}

// What stands in the place of `owner`, whose text ends with the statement.
static Text without_statement(Arena *arena, const Listing *listing, const Instruction *owner,
                              Span statement, bool is_call) {
  Text text = {.arena = arena};
  text_add_span(&text, (Span){owner->text.start, owner->text.length - statement.length});
  if (is_call) {
    add_as_comment(&text, statement);
    return text;
  }
  while (is_blank(VEC_LAST(&text))) {
    text.count--;
  }
  text_add_span(&text, listing->newline);
  return text;
}

static void add_statement(Text *text, const Listing *listing, const Folded *folded) {
  Span line = folded->text;
  line.length -= span_ends(line, "\r");
  text_add(text, span_ends(line, ":") ? "" : "\t");
  text_add_span(text, line);
  text_add_span(text, listing->newline);
}

void unfold(Arena *arena, const Listing *listing, Instruction *instruction) {
  const Folded *folded = find_folded(listing, instruction);
  const Folded *end = listing->folded.items + listing->folded.count;
  int32_t line = folded->line;
  bool is_call = instruction->flags & IS_EXPANDED;
  Instruction *next = instruction;
  while (is_call && (next[-1].flags & IS_EXPANDED) && next[-1].line == next->line) {
    next--;
  }
  Instruction *owner = next;
  while (owner->text.length == 0) {
    owner--;
  }
  Text text = without_statement(arena, listing, owner, folded->statement, is_call);
  Span later_lines = {0};
  for (; folded < end && folded->line == line; folded++) {
    if (folded->adds && owner != next) {
      owner->text = text_span(&text);
      text = (Text){.arena = arena};
      owner = next;
      later_lines = owner->text;
    }
    if (folded->adds) {
      owner->line_at = (uint32_t)text.count;
      owner->flags &= ~(uint32_t)IS_EXPANDED;
      next++;
    }
    add_statement(&text, listing, folded);
  }
  text_add_span(&text, later_lines);
  owner->text = text_span(&text);
}
