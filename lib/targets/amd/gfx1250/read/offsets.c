// llvm-objdump writes a branch's target as a distance in words. Code that changes size needs
// labels instead, so they are added to the text. Sizes come from the encodings in the comments.
#include "targets/amd/gfx1250/read/reader.h"

const Rule UNKNOWN_TARGET = {"unknown-target", "name the target with a label"};

// Words in "// 000000001234: BF850003 ...". Every bookkeeping and barrier instruction has one.
static int32_t size_in_words(const Instruction *instruction) {
  if (instruction->kind == KIND_DIRECTIVE) {
    return 0;
  }
  Span line = own_line(instruction);
  const char *comment = span_find(line, "// ");
  const char *colon = comment ? span_find(span_between(comment, span_end(line)), ": ") : NULL;
  int32_t words = 0;
  Span rest = colon ? span_between(colon + 2, span_end(line)) : (Span){0};
  while (colon && is_digit(comment[3]) && span_trim(span_cut(&rest, ' ')).length == 8) {
    words++;
    if (span_starts(rest, "<")) {
      break;
    }
  }
  bool is_short = instruction->kind >= KIND_WAIT || is_barrier(instruction->kind) ||
                  (instruction->kind == KIND_BRANCH && !instruction->special);
  return words || is_short ? MAX(words, 1) : SPS_NONE;
}

// Where each instruction starts. One of unknown size is too long for any branch to pass.
static int64_t *find_addresses(const Reader *reader) {
  const Listing *listing = reader->listing;
  int64_t *addresses = ZERO_ARRAY(reader->arena, int64_t, listing->instructions.count + 1);
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    int32_t words = size_in_words(&listing->instructions.items[index]);
    addresses[index + 1] = addresses[index] + (words == SPS_NONE ? 1 << 20 : words);
  }
  return addresses;
}

static int32_t find_target(const Reader *reader, const int64_t *addresses, int32_t branch) {
  const Listing *listing = reader->listing;
  const Instruction *instructions = listing->instructions.items;
  int64_t address = addresses[branch + 1] + instructions[branch].value;
  int32_t low = 0;
  for (int32_t high = listing->instructions.count; high - low > 1;) {
    int32_t middle = (low + high) / 2;
    *(addresses[middle] <= address ? &low : &high) = middle;
  }
  if (addresses[low] != address || !instructions[low].text.length ||
      !instructions[branch].text.length || instructions[low].kind == KIND_DIRECTIVE) {
    report_error(reader->context, &UNKNOWN_TARGET, place_of(listing, &instructions[branch]),
                 "cannot tell which instruction lies %d words from this branch",
                 instructions[branch].value);
    unwind(reader->context, SPS_UNDECIDED);
  }
  return low;
}

static void add_branch(Text *text, Span line, int32_t target) {
  const char *name_end = skip_comments(line.start, span_end(line) - 1);
  while (is_name_part(*name_end)) {
    name_end++;
  }
  const char *start = skip_comments(name_end, span_end(line) - 1);
  const char *end = span_end(span_trim(span_between(start, end_of_code(start))));
  text_add_span(text, span_between(line.start, start));
  text_format(text, "%s" ADDED_LABEL "%d", start == name_end ? " " : "", target);
  text_add_span(text, span_between(end, span_end(line)));
}

Span label_offsets(const Reader *reader) {
  const Listing *listing = reader->listing;
  const Instruction *instructions = listing->instructions.items;
  int32_t count = listing->instructions.count;
  const int64_t *addresses = find_addresses(reader);
  bool *is_target = ZERO_ARRAY(reader->arena, bool, count);
  for (int32_t index = 0; index < count; index++) {
    if (instructions[index].flags & HAS_OFFSET_TARGET) {
      is_target[find_target(reader, addresses, index)] = true;
    }
  }
  Text text = {.arena = reader->arena};
  for (int32_t index = 0; index < count; index++) {
    const Instruction *instruction = &instructions[index];
    text_add_span(&text, (Span){instruction->text.start, instruction->line_at});
    if (is_target[index]) {
      text_format(&text, ADDED_LABEL "%d:%s", index, listing->newline.start);
    }
    if (instruction->flags & HAS_OFFSET_TARGET) {
      add_branch(&text, own_line(instruction), find_target(reader, addresses, index));
    } else {
      text_add_span(&text, own_line(instruction));
    }
  }
  text_add_span(&text, listing->tail);
  return text_span(&text);
}
