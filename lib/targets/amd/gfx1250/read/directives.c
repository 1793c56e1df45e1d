// Directives. Few matter here; the rest only have to stay as they are, so they are hashed.
#include "targets/amd/gfx1250/read/reader.h"

static const Rule WRONG_TARGET = {"wrong-target", "compile the kernel with -mcpu=gfx1250"};

void open_directive(Reader *reader, const char *start) {
  if (!reader->listing->instructions.count || newest(reader)->kind != KIND_DIRECTIVE) {
    add_instruction(reader, KIND_DIRECTIVE, start)->flags |= IS_FENCE;
  }
  reader->hash = newest(reader)->signature;
}

void read_assignment(Reader *reader, Span name) {
  (void)peek(reader);
  const char *definition = reader->at;
  Value value = read_expression(reader, false);
  Symbol *symbol = symbol_named(reader, name);
  bool is_deferred = value.symbol.length && !span_equal(value.symbol, name);
  symbol->is_known = value.is_known;
  symbol->value = value.number;
  symbol->definition = is_deferred ? definition : NULL;
  symbol->definition_end = reader->end;
  reader->hash = hash_number(hash_span(reader->hash, name), (uint64_t)value.number);
}

static void read_set(Reader *reader) {
  Span name = take_symbol(reader);
  expect(reader, ',');
  read_assignment(reader, name);
}

// The kernel that a descriptor or an entry of the metadata is about, once its name has come.
typedef struct Described {
  Span name;
  int32_t most_waves;
} Described;

static void note_launch(Reader *reader, Span line, Described *kernel) {
  enum { LANES = 32, MOST_THREADS = 1024 };
  static const char ID_KEY[] = ".amdhsa_system_vgpr_workitem_id";
  if (span_starts(line, ID_KEY) && kernel->name.length) {
    bool is_x = span_is(span_trim(span_between(line.start + strlen(ID_KEY), span_end(line))), "0");
    symbol_named(reader, kernel->name)->launch.thread_ids = is_x ? IDS_ALONG_X : IDS_ALONG_Y;
  }
  Span key = span_cut(&line, ':');
  int64_t threads = 0;
  if (span_ends(key, ".symbol")) {
    Span name = span_trim(line);
    name.start += span_starts(name, "'") || span_starts(name, "\"");
    const char *suffix = span_find(span_between(name.start, span_end(line)), ".kd");
    kernel->name = suffix ? span_between(name.start, suffix) : (Span){0};
  } else if (span_ends(key, ".max_flat_workgroup_size") &&
             span_to_integer(span_trim(line), &threads)) {
    kernel->most_waves = (int32_t)((MIN(MAX(threads, 1), MOST_THREADS) + LANES - 1) / LANES);
    reader->listing->most_waves = MAX(reader->listing->most_waves, kernel->most_waves);
  }
  if (kernel->name.length && kernel->most_waves) {
    symbol_named(reader, kernel->name)->launch.most_waves = kernel->most_waves;
    *kernel = (Described){0};
  }
}

// Passes over the lines up to `closer`, which need not be assembly.
static void skip_through(Reader *reader, const char *closer, Described kernel) {
  sps_place start = here(reader);
  for (;;) {
    if (!next_line(reader)) {
      reject(reader->context, &TRUNCATED_ASSEMBLY, start, "no `%s` follows", closer);
    }
    Span line = span_between(reader->at, line_end(reader));
    const char *comment = span_find(line, "//");
    line = span_trim(comment ? span_between(line.start, comment) : line);
    line = span_trim(span_cut(&line, ';'));
    note_launch(reader, line, &kernel);
    reader->hash = line.length ? hash_span(reader->hash, line) : reader->hash;
    if (span_starts(line, closer)) {
      reader->at = line_end(reader);
      return;
    }
  }
}

static Span read_function_name(Reader *reader, bool is_kernel) {
  Span name = take_symbol(reader);
  reader->hash = hash_span(reader->hash, name);
  if (is_kernel || span_find(span_between(reader->at, line_end(reader)), "function")) {
    Symbol *symbol = symbol_named(reader, name);
    symbol->is_function = true;
    symbol->is_kernel |= is_kernel;
    symbol->launch.thread_ids = is_kernel ? IDS_ALONG_X : symbol->launch.thread_ids;
  }
  return name;
}

static void check_target(Reader *reader) {
  sps_place place = here(reader);
  Span target = take_symbol(reader);
  if (!span_find(target, "gfx1250")) {
    reject(reader->context, &WRONG_TARGET, place, "this file is for %.*s, not gfx1250",
           SPAN_ARGS(target));
  }
}

static bool is_one_of(Span name, const char *const *words) {
  while (*words && !is_word(name, *words)) {
    words++;
  }
  return *words != NULL;
}

// Bytes among the code may be instructions, and so may an included file.
static bool may_hold_code(const Reader *reader, Span name) {
  static const char *const data[] = {
      ".long",  ".byte",  ".short",  ".quad",  ".word",  ".int",     ".2byte",   ".4byte",
      ".8byte", ".inst",  ".fill",   ".zero",  ".space", ".skip",    ".octa",    ".incbin",
      ".ascii", ".asciz", ".string", ".hword", ".value", ".float",   ".single",  ".double",
      ".org",   ".nops",  ".dc.l",   ".dc.w",  ".dc.b",  ".uleb128", ".sleb128", NULL};
  return reader->in_code && (is_one_of(name, data) || is_word(name, ".include"));
}

static void enter_code_section(Reader *reader, Span name) {
  Instruction *directive = newest(reader);
  if (!span_equal(name, reader->code_section) && directive->special == OP_ORDINARY) {
    directive->special = OP_NEW_SECTION;
  }
  reader->code_section = name;
}

static void follow_sections(Reader *reader, Span name) {
  static const char *const to_code[] = {".text", ".previous", ".popsection", NULL};
  static const char *const to_data[] = {".data", ".rodata", ".bss", NULL};
  if (is_word(name, ".section") || is_word(name, ".pushsection")) {
    Span rest = span_between(reader->at, line_end(reader));
    reader->in_code =
        span_find(rest, ".text") || span_find(rest, "x\"") || span_find(rest, "#exec");
    if (reader->in_code) {
      enter_code_section(reader, span_trim(span_cut(&rest, ',')));
    }
  } else if (is_one_of(name, to_code) || is_one_of(name, to_data)) {
    reader->in_code = is_one_of(name, to_code);
    if (is_word(name, ".text")) {
      enter_code_section(reader, span_of(".text"));
    }
  }
}

static void read_alignment(Reader *reader, bool is_exponent) {
  const char *start = reader->at;
  Value value = read_expression(reader, false);
  reader->at = start;
  int64_t bytes = is_exponent ? (int64_t)1 << (value.number & 31) : value.number;
  int64_t words = value.is_known ? MAX(bytes / 4 - 1, 0) : ANY_SIZE;
  newest(reader)->spare_words = (uint8_t)MIN(newest(reader)->spare_words + words, ANY_SIZE);
}

static void interpret(Reader *reader, Span name) {
  static const char *const assignments[] = {".set", ".equ", ".equiv", NULL};
  if (is_one_of(name, assignments)) {
    read_set(reader);
  } else if (span_is(name, ".amdhsa_kernel")) {
    skip_through(reader, ".end_amdhsa_kernel", (Described){read_function_name(reader, true), 0});
  } else if (span_is(name, ".amdgpu_metadata")) {
    skip_through(reader, ".end_amdgpu_metadata", (Described){0});
  } else if (span_is(name, ".amdgpu_pal_metadata")) {
    skip_through(reader, ".end_amdgpu_pal_metadata", (Described){0});
  } else if (span_is(name, ".amdgcn_target")) {
    check_target(reader);
  } else if (reader->in_code && span_find(name, "align") && !at_statement_end(reader)) {
    read_alignment(reader, span_starts(name, ".p2"));
  } else if (is_word(name, ".type")) {
    read_function_name(reader, false);
  } else {
    follow_sections(reader, name);
  }
}

void read_directive(Reader *reader, Span name) {
  if (may_hold_code(reader, name)) {
    read_instruction(reader, name);
    return;
  }
  open_directive(reader, name.start);
  reader->hash = hash_span(reader->hash, name);
  bool is_debug_data = span_is(name, ".quad") || span_is(name, ".byte") || span_is(name, ".long");
  if (!is_debug_data) {
    if (read_macro_directive(reader, name)) {
      return;
    }
    interpret(reader, name);
  }
  hash_rest(reader);
  newest(reader)->signature = reader->hash;
}
