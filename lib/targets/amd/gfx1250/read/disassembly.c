// Makes assembly of what llvm-objdump prints. Its headings become comments and its symbols labels.
// It writes distances as numbers, but code that changes size needs labels, so those are added.
#include "targets/amd/gfx1250/read/reader.h"

enum { TOO_FAR = 1 << 24, KERNEL_ALIGNMENT = 256 };

// Those in "// 000000001234: BF850003 ...".
static Words encoding_of(const Instruction *instruction) {
  Span line = own_line(instruction);
  const char *comment = span_find(line, "// ");
  const char *colon = comment ? span_find(span_between(comment, span_end(line)), ": ") : NULL;
  Words words = {0};
  Span rest = colon && is_digit(comment[3]) ? span_between(colon + 2, span_end(line)) : (Span){0};
  for (uint64_t word = 0; rest.length; add_word(&words, (uint32_t)word)) {
    Span digits = span_trim(span_cut(&rest, ' '));
    if (digits.length != 8 || !span_to_digits(digits, 16, &word)) {
      break;
    }
  }
  return words;
}

// Where each instruction starts, in words. One of unknown size is too long for any branch to pass.
static int64_t *find_addresses(const Reader *reader) {
  const Listing *listing = reader->listing;
  int64_t *addresses = ZERO_ARRAY(reader->arena, int64_t, listing->instructions.count + 1);
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    bool is_code = instruction->kind != KIND_DIRECTIVE;
    int32_t words = is_code ? encoding_of(instruction).count : 0;
    if (is_code && !words) {
      words = instruction->spare_words ? TOO_FAR : instruction->words;
    }
    addresses[index + 1] = addresses[index] + words;
  }
  return addresses;
}

// The instruction that starts there and can take a label, or SPS_NONE.
static int32_t instruction_at(const Listing *listing, const int64_t *addresses, int64_t address) {
  int32_t low = 0;
  for (int32_t high = listing->instructions.count; high - low > 1;) {
    int32_t middle = (low + high) / 2;
    *(addresses[middle] <= address ? &low : &high) = middle;
  }
  const Instruction *found = &listing->instructions.items[low];
  return addresses[low] == address && found->text.length && found->kind != KIND_DIRECTIVE
             ? low
             : SPS_NONE;
}

// A distance in one operand, from the start of `base` to that of `target`.
typedef struct Distance {
  int32_t target; // or SPS_NONE
  int32_t base;   // SPS_NONE where the assembler takes the label alone
} Distance;

static Distance distance_of_branch(const Reader *reader, const int64_t *addresses, int32_t index) {
  const Listing *listing = reader->listing;
  const Instruction *branch = &listing->instructions.items[index];
  int32_t target = instruction_at(listing, addresses, addresses[index + 1] + branch->value);
  bool needs_base = branch->special == OP_ADD_PC;
  int32_t base = needs_base ? instruction_at(listing, addresses, addresses[index + 1]) : SPS_NONE;
  if (target == SPS_NONE || !branch->text.length || (needs_base && base != index + 1)) {
    report_error(reader->context, &UNKNOWN_TARGET, place_of(listing, branch),
                 "cannot tell which instruction lies %d words from this branch", branch->value);
    unwind(reader->context, SPS_UNDECIDED);
  }
  return (Distance){target, base};
}

// As compilers call a function: s_get_pc, then a 64-bit add of a literal to the same registers. In
// an object that is not linked yet, the literal is 0.
static Distance distance_of_call(const Listing *listing, const int64_t *addresses, int32_t index) {
  const Instruction *add = &listing->instructions.items[index];
  const Operand *operands = operands_of(listing, add);
  bool adds_to_pc =
      add[-1].special == OP_GET_PC && add[-1].operand_count && add->kind == KIND_SALU &&
      span_is(get_mnemonic(listing->mnemonics, add->mnemonic)->name, "s_add_nc_u64") &&
      add->known_constants == 1 << 2 && add->operand_count == 2 && add->text.length &&
      operands[1].first == operands_of(listing, add - 1)->first && encoding_of(add).count == 3;
  int32_t bytes = add->constants[2];
  if (!adds_to_pc || bytes == 0 || bytes % 4) {
    return (Distance){SPS_NONE, SPS_NONE};
  }
  return (Distance){instruction_at(listing, addresses, addresses[index] + (bytes / 4)), index};
}

static Distance distance_of(const Reader *reader, const int64_t *addresses, int32_t index) {
  const Listing *listing = reader->listing;
  if (listing->instructions.items[index].flags & HAS_OFFSET_TARGET) {
    return distance_of_branch(reader, addresses, index);
  }
  return reader->reads_pc && index > 0 ? distance_of_call(listing, addresses, index)
                                       : (Distance){SPS_NONE, SPS_NONE};
}

// The distance is the last operand.
static void add_with_labels(Text *text, const Instruction *instruction, Distance distance) {
  Span line = own_line(instruction);
  const char *last = span_end(line) - 1;
  const char *before = skip_comments(line.start, last);
  while (is_name_part(*before)) {
    before++;
  }
  const char *start = skip_comments(before, last);
  for (const char *at = start; instruction->kind != KIND_BRANCH && !ends_code(at); at++) {
    start = *at == ',' ? skip_comments(at + 1, last) : start;
  }
  const char *end = span_end(span_trim(span_between(start, end_of_code(start))));
  text_add_span(text, span_between(line.start, start));
  text_format(text, "%s" ADDED_LABEL "%d", start == before ? " " : "", distance.target);
  if (distance.base != SPS_NONE) {
    text_format(text, "-" ADDED_LABEL "%d", distance.base);
  }
  text_add_span(text, span_between(end, span_end(line)));
}

typedef struct Rewriter {
  const Reader *reader;
  Text text;
  const char *copied; // the text before this is done
  int32_t dump_lines_done;
} Rewriter;

static bool is_plain_name(Span name) {
  size_t length = 0;
  while (length < name.length && is_name_part(name.start[length])) {
    length++;
  }
  return length == name.length && is_name_start(*name.start);
}

// A kernel must stay aligned when the code before it changes. The directive takes the place of the
// blank line before the symbol, so that the lines keep their numbers.
static void add_symbol(Rewriter *rewriter, const DumpLine *dump) {
  Text *text = &rewriter->text;
  Span newline = rewriter->reader->listing->newline;
  Span digits = dump->line;
  uint64_t address = 0;
  bool is_branch_target = dump->label.start[0] == 'L' && is_digit(dump->label.start[1]);
  if (span_to_digits(span_cut(&digits, ' '), 16, &address) && address % KERNEL_ALIGNMENT == 0 &&
      !is_branch_target &&
      span_ends(text_span(text), arena_format(text->arena, "\n%s", newline.start))) {
    text->count -= (int32_t)newline.length;
    text_format(text, "\t.p2align 8%s", newline.start);
  }
  const char *quote = is_plain_name(dump->label) ? "" : "\"";
  text_add(text, quote);
  text_add_span(text, dump->label);
  text_format(text, "%s:", quote);
}

static void copy_up_to(Rewriter *rewriter, const char *end) {
  const Reader *reader = rewriter->reader;
  for (; rewriter->dump_lines_done < reader->dump_lines.count; rewriter->dump_lines_done++) {
    const DumpLine *dump = &reader->dump_lines.items[rewriter->dump_lines_done];
    if (dump->line.start >= end) {
      break;
    }
    text_add_span(&rewriter->text, span_between(rewriter->copied, dump->line.start));
    rewriter->copied = dump->label.length ? span_end(dump->line) : dump->line.start;
    if (dump->label.length) {
      add_symbol(rewriter, dump);
    } else {
      text_add(&rewriter->text, "// ");
    }
  }
  text_add_span(&rewriter->text, span_between(rewriter->copied, end));
  rewriter->copied = end;
}

// The words of one instruction from that line on, if it must be written as words; else none. Sets
// `end` past the lines that they were shown on.
static Words odd_words(const Listing *listing, const bool *needs_label, int32_t *end) {
  const Instruction *first = &listing->instructions.items[(*end)++];
  bool is_packed = first->kind == KIND_VALU && span_starts(span_trim(own_line(first)), "v_pk_");
  Words words = is_packed || first->kind == KIND_UNKNOWN ? encoding_of(first) : (Words){0};
  if (is_packed || !words.count) {
    return is_packed && picks_scalar_half(&words) ? words : (Words){0};
  }
  int32_t next = *end;
  for (; words.count < length_of_odd(words.items[0]) && next < listing->instructions.count &&
         !needs_label[next];
       next++) {
    Words more = encoding_of(&listing->instructions.items[next]);
    for (int32_t at = 0; at < MIN(more.count, (int32_t)COUNT_OF(more.items)); at++) {
      add_word(&words, more.items[at]);
    }
    words.count += more.count ? 0 : TOO_FAR;
  }
  *end = name_of_odd(&words) ? next : *end;
  return name_of_odd(&words) ? words : (Words){0};
}

// What the lines said stays, as comments. Returns the instruction after them.
static int32_t write_as_words(Rewriter *rewriter, const bool *needs_label, int32_t index) {
  const Listing *listing = rewriter->reader->listing;
  int32_t end = index;
  Words words = odd_words(listing, needs_label, &end);
  for (int32_t line = index; words.count && line < end; line++) {
    const Instruction *instruction = &listing->instructions.items[line];
    copy_up_to(rewriter, span_trim(own_line(instruction)).start);
    for (int32_t at = 0; line == index && at < words.count; at++) {
      text_format(&rewriter->text, "%s 0x%08x", at ? "," : ".long", words.items[at]);
    }
    if (line == index && instruction->kind == KIND_UNKNOWN) {
      text_format(&rewriter->text, " // %s; was", name_of_odd(&words));
    }
    text_add(&rewriter->text, line == index ? " // " : "// ");
  }
  return end;
}

Span as_assembly(const Reader *reader) {
  const Listing *listing = reader->listing;
  int32_t count = listing->instructions.count;
  const int64_t *addresses = find_addresses(reader);
  bool *needs_label = ZERO_ARRAY(reader->arena, bool, count);
  Distance *distances = NEW_ARRAY(reader->arena, Distance, count);
  for (int32_t index = 0; index < count; index++) {
    Distance distance = distances[index] = distance_of(reader, addresses, index);
    if (distance.target != SPS_NONE) {
      needs_label[distance.target] = true;
      needs_label[distance.base == SPS_NONE ? distance.target : distance.base] = true;
    }
  }
  Rewriter rewriter = {reader, {.arena = reader->arena}, listing->text.start, 0};
  for (int32_t index = 0; index < count; index = write_as_words(&rewriter, needs_label, index)) {
    const Instruction *instruction = &listing->instructions.items[index];
    if (needs_label[index] || distances[index].target != SPS_NONE) {
      copy_up_to(&rewriter, own_line(instruction).start);
    }
    if (needs_label[index]) {
      text_format(&rewriter.text, ADDED_LABEL "%d:%s", index, listing->newline.start);
    }
    if (distances[index].target != SPS_NONE) {
      add_with_labels(&rewriter.text, instruction, distances[index]);
      rewriter.copied = span_end(instruction->text);
    }
  }
  copy_up_to(&rewriter, span_end(listing->text));
  return text_span(&rewriter.text);
}
