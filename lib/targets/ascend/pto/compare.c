// `check --against`. Operations are matched by their words, with each value standing for whatever
// defines it, so names, comments and layout may differ.
#include "targets/ascend/pto/commands.h"
#include "targets/ascend/pto/scanner.h"

static const Rule DIFFERS = {"differs-from-original",
                             "only sync may be added or removed, and data operations reordered"};

// An operation that has an effect or shapes the program.
typedef struct Entry {
  int32_t op;
  int32_t meaning;
} Entry;

typedef struct Outline {
  const Module *module;
  Table *meanings; // shared by both files
  int32_t *meaning_count;
  int32_t *meaning_of_value;
  Table repeats;
  VEC(Entry) entries;
  Text words;
} Outline;

static int32_t meaning_of(const Outline *outline, Span key) {
  int32_t *meaning = table_slot(outline->meanings, key);
  if (*meaning == SPS_NONE) {
    *meaning = (*outline->meaning_count)++;
  }
  return *meaning;
}

static int32_t nth_meaning(const Outline *outline, int32_t meaning, int32_t nth) {
  int32_t key[] = {SPS_NONE, meaning, nth};
  return meaning_of(outline, KEY_OF(key));
}

// `sync` may give an idle tile an address, and a function the kind that its tiles imply. So the
// first has none here, and the second has its kind as a number. Returns the operands passed over.
static int32_t skip_what_sync_adds(const Module *module, const PtoOp *op, Scanner *scanner) {
  Scanner ahead = *scanner;
  if (op->code == PTO_ALLOCATE && !(module->traits[op->first_value] & IS_NEEDED) &&
      scanner_take(&ahead, "addr") && scanner_take(&ahead, "=") &&
      span_starts(scanner_next(&ahead), "%")) {
    *scanner = ahead;
    return 1;
  }
  while (op->code == PTO_FUNCTION) {
    if (scanner_take(scanner, "pto.kernel_kind")) {
      for (Span word = span_of("="); word.length && !span_is(word, ">");) {
        word = scanner_next(scanner);
      }
    } else if (!scanner_take(scanner, "attributes") && !scanner_take(scanner, "{") &&
               !scanner_take(scanner, "}") && !scanner_take(scanner, ",")) {
      break;
    }
  }
  return 0;
}

static AscendCore kind_of(const Module *module, const PtoOp *function) {
  const Kernel *kernel = pto_kernel_named(module, pto_symbol(function));
  return function->core == ANY_CORE && kernel ? pto_unstated_core(module, kernel) : function->core;
}

static int32_t read_words(Outline *outline, const PtoOp *op) {
  const PtoFile *file = outline->module->file;
  Text *words = &outline->words;
  words->count = 0;
  Scanner scanner = scanner_over(span_between(op->name.start, span_end(op->text)), file->separator);
  bool after_value = false;
  int32_t skipped = 0;
  for (Span word = scanner_next(&scanner); word.length; word = scanner_next(&scanner)) {
    // What an unknown operation's regions define can only be told apart by name.
    bool is_value = *word.start == '%' || (after_value && *word.start == '#');
    text_add_span(words, is_value && op->code != PTO_UNKNOWN ? span_of("%") : word);
    text_add_char(words, ' ');
    after_value = is_value;
    skipped += skip_what_sync_adds(outline->module, op, &scanner);
  }
  if (op->code == PTO_FUNCTION) {
    text_add_integer(words, kind_of(outline->module, op));
  }
  for (int32_t i = skipped; i < op->operand_count; i++) {
    text_add_span(words, KEY_OF(outline->meaning_of_value[pto_operand(file, op, i)]));
  }
  return meaning_of(outline, text_span(words));
}

static bool has_no_effect(const PtoOp *op) {
  return op->code == PTO_PURE || (op->code >= PTO_CONSTANT && op->code <= PTO_VIEW) ||
         (op->code == PTO_YIELD && !op->operand_count);
}

// An else or a section that held only sync is as good as absent.
static bool drop_empty_region(Outline *outline, const PtoOp *end) {
  const PtoOp *last = pto_op(outline->module, VEC_LAST(&outline->entries).op);
  bool is_else = last->code == PTO_ELSE && pto_op(outline->module, end->parent)->code == PTO_IF;
  outline->entries.count -= is_else || last->code == PTO_SECTION;
  return last->code == PTO_SECTION;
}

static void add_op(Outline *outline, int32_t index) {
  const PtoOp *op = pto_op(outline->module, index);
  if (pto_is_flag(op) || op->code == PTO_BARRIER ||
      (op->code == PTO_END && drop_empty_region(outline, op))) {
    return;
  }
  int32_t meaning = read_words(outline, op);
  bool is_frame = op->code == PTO_SECTION || op->code == PTO_END ||
                  (op->code == PTO_ELSE && !op->argument_count);
  if (!is_frame && (!has_no_effect(op) || op->code == PTO_ALLOCATE || op->code == PTO_DECLARE)) {
    int32_t *repeats = table_slot(&outline->repeats, KEY_OF(meaning));
    meaning = nth_meaning(outline, meaning, -2 - ++*repeats);
  }
  for (int32_t i = 0; i < op->result_count + op->argument_count; i++) {
    outline->meaning_of_value[op->first_value + i] = nth_meaning(outline, meaning, i);
  }
  if (!has_no_effect(op)) {
    VEC_PUSH(outline->module->arena, &outline->entries, (Entry){index, meaning});
  }
}

static Outline outline_of(const Module *module, Table *meanings, int32_t *meaning_count) {
  Outline outline = {.module = module,
                     .meanings = meanings,
                     .meaning_of_value =
                         NEW_ARRAY(module->arena, int32_t, module->file->values.count),
                     .repeats = {.arena = module->arena},
                     .words = {.arena = module->arena}};
  outline.meaning_count = meaning_count;
  for (int32_t index = 0; index < module->file->ops.count; index++) {
    add_op(&outline, index);
  }
  return outline;
}

static sps_status report_difference(const Outline *outline, int32_t entry, const char *problem) {
  const PtoFile *file = outline->module->file;
  const PtoOp *op = pto_op(outline->module, outline->entries.items[entry].op);
  report_error(file->context, &DIFFERS, pto_place(file, op), "this '%.*s' %s", SPAN_ARGS(op->name),
               problem);
  return SPS_ILLEGAL;
}

static bool is_data(const Outline *outline, int32_t entry) {
  return entry < outline->entries.count &&
         pto_op(outline->module, outline->entries.items[entry].op)->code == PTO_DATA;
}

// Fills in, for each operation of the original, the one of its own that now stands in its place.
static sps_status match(const Outline *changed, const Outline *original, int32_t *taken_by) {
  int32_t *entry_of = NONE_ARRAY(changed->module->arena, int32_t, *changed->meaning_count);
  int32_t *stretch_of = NEW_ARRAY(changed->module->arena, int32_t, original->entries.count);
  bool *is_kept = ZERO_ARRAY(changed->module->arena, bool, *changed->meaning_count);
  for (int32_t i = 0, stretch = 0; i < original->entries.count; i++) {
    entry_of[original->entries.items[i].meaning] = i;
    stretch_of[i] = stretch += !is_data(original, i);
  }
  for (int32_t i = 0; i < changed->entries.count; i++) {
    if (entry_of[changed->entries.items[i].meaning] == SPS_NONE) {
      return report_difference(changed, i, "is not in the original");
    }
    is_kept[changed->entries.items[i].meaning] = true;
  }
  for (int32_t i = 0; i < original->entries.count; i++) {
    if (!is_kept[original->entries.items[i].meaning] || i >= changed->entries.count) {
      return report_difference(original, i, "of the original is missing");
    }
  }
  for (int32_t i = 0; i < changed->entries.count; i++) {
    int32_t meaning = changed->entries.items[i].meaning;
    int32_t was = is_data(changed, i) ? entry_of[meaning] : i;
    if (i >= original->entries.count || original->entries.items[was].meaning != meaning ||
        (was != i && (!is_data(original, i) || stretch_of[was] != stretch_of[i]))) {
      return report_difference(changed, i, "is not where the original has it");
    }
    taken_by[original->entries.items[i].op] = original->entries.items[was].op;
  }
  return SPS_OK;
}

static sps_status check_order(PtoLowering *lowering, const int32_t *taken_by,
                              sps_node *node_of_op) {
  const IntVec *ops = &lowering->op_of_node;
  sps_node *order = NEW_ARRAY(lowering->module->arena, sps_node, ops->count);
  for (sps_node node = 0; node < ops->count; node++) {
    node_of_op[ops->items[node]] = node;
  }
  for (sps_node node = 0; node < ops->count; node++) {
    int32_t taker = taken_by[ops->items[node]];
    order[node] = taker == SPS_NONE ? node : node_of_op[taker];
  }
  sps_status status = sps_check_order(lowering->program, order, NULL);
  sps_program_destroy(lowering->program);
  return status;
}

sps_status pto_compare(Module *module, Module *original) {
  Table meanings = {.arena = module->arena};
  int32_t meaning_count = 0;
  Outline before = outline_of(original, &meanings, &meaning_count);
  Outline after = outline_of(module, &meanings, &meaning_count);
  int32_t *taken_by = NONE_ARRAY(module->arena, int32_t, original->file->ops.count);
  sps_node *node_of_op = NONE_ARRAY(module->arena, sps_node, original->file->ops.count);
  sps_status status = match(&after, &before, taken_by);
  for (int32_t index = 0; status == SPS_OK && index < original->file->functions.count; index++) {
    const Kernel *kernel = &original->kernels[index];
    for (int32_t i = 0; status == SPS_OK && i < kernel->core_count; i++) {
      status = check_order(pto_lower(original, kernel, kernel->cores[i], FOR_ORDER | WITH_EFFECTS),
                           taken_by, node_of_op);
    }
  }
  return status;
}
