#include "targets/ascend/pto/write.h"

#include "targets/ascend/pto/scanner.h"

// Where a line can go before operation `index`: after the line of the one before, if that ends.
static const char *cut_before(const PtoFile *file, int32_t index) {
  if (index == 0 || index == file->ops.count) {
    return index ? span_end(file->source->text) : file->source->text.start;
  }
  Span gap =
      span_between(span_end(file->ops.items[index - 1].text), file->ops.items[index].text.start);
  const char *line_end = memchr(gap.start, file->separator, gap.length);
  return line_end ? line_end + 1 : span_end(gap);
}

bool pto_has_own_lines(const PtoFile *file, int32_t index) {
  return cut_before(file, index)[-1] == file->separator &&
         cut_before(file, index + 1)[-1] == file->separator;
}

// Placing lines -----------------------------------------------------------------------------------

static bool is_marker(const PtoOp *op) { return op->code == PTO_END || op->code == PTO_ELSE; }

static int32_t before_terminator(const Module *module, int32_t end) {
  PtoCode last = pto_op(module, end - 1)->code;
  bool is_terminator = last == PTO_YIELD || last == PTO_CONDITION || last == PTO_RETURN;
  return end - (is_terminator && is_marker(pto_op(module, end)));
}

// Whether a line before operation `index` runs on this core, and on no other.
static bool is_private(const PtoLowering *lowering, int32_t index) {
  const Kernel *kernel = lowering->kernel;
  const PtoOp *function = pto_op(lowering->module, kernel->function->op);
  if (!kernel->has_sections || (kernel->core_count == 1 && function->core != ANY_CORE)) {
    return true;
  }
  const PtoOp *region = pto_op(lowering->module, pto_op(lowering->module, index)->parent);
  while (region != function && region->code != PTO_SECTION) {
    region = pto_op(lowering->module, region->parent);
  }
  return region != function && region->core == lowering->core;
}

// The first and the last operation that a line between two nodes may go before.
typedef struct Gap {
  int32_t early;
  int32_t late;
  bool needs_section;
} Gap;

static Gap find_gap(const PtoLowering *lowering, const sps_insertion *insertion) {
  const Extent *extent = &lowering->extents.items[insertion->block];
  sps_node first = insertion->block ? extent[-1].end_node : 0;
  sps_node next = insertion->before == SPS_NONE ? extent->end_node : insertion->before;
  const int32_t *ops = lowering->op_of_node.items;
  Gap gap = {next == first ? extent->start : ops[next - 1] + 1,
             next == extent->end_node ? before_terminator(lowering->module, extent->end)
                                      : ops[next],
             false};
  Gap private = gap;
  while (private.early <= private.late && !is_private(lowering, private.early)) {
    private.early++;
  }
  while (private.early <= private.late && !is_private(lowering, private.late)) {
    private.late--;
  }
  return private.early <= private.late ? private : (Gap){gap.late, gap.late, true};
}

static void add_line(Splices *splices, int32_t before, Splice line) {
  int32_t index = splices->lines.count;
  line.next = SPS_NONE;
  VEC_PUSH(splices->module->arena, &splices->lines, line);
  int32_t last = splices->last[before];
  *(last == SPS_NONE ? &splices->first[before] : &splices->lines.items[last].next) = index;
  splices->last[before] = index;
  splices->pair_count = MAX(splices->pair_count, line.pair + 1);
  splices->signals += line.kind == SPS_SIGNAL;
  splices->barriers += line.kind == SPS_FENCE && line.from != PIPE_ALL;
  splices->fences += line.kind == SPS_FENCE && line.from == PIPE_ALL;
}

Splices pto_no_splices(const Module *module) {
  return (Splices){.module = module,
                   .first = NONE_ARRAY(module->arena, int32_t, module->file->ops.count),
                   .last = NONE_ARRAY(module->arena, int32_t, module->file->ops.count),
                   .kinds = ZERO_ARRAY(module->arena, uint8_t, module->file->ops.count)};
}

// Signals go ahead of the scalar work between two nodes, and the rest behind it.
void pto_splice(Splices *splices, const PtoLowering *lowering, const sps_insertion *insertions,
                size_t count) {
  Gap gap = {0};
  int32_t first_pair = splices->pair_count;
  for (size_t i = 0; i < count; i++) {
    const sps_insertion *insertion = &insertions[i];
    if (i == 0 || insertion->block != insertion[-1].block ||
        insertion->before != insertion[-1].before) {
      gap = find_gap(lowering, insertion);
    }
    const sps_pool_info *pool = sps_get_pool(lowering->program, insertion->pool);
    sps_pipe pipe = insertion->pipe == SPS_NONE ? PIPE_ALL : insertion->pipe;
    gap.early = insertion->kind == SPS_SIGNAL ? gap.early : gap.late;
    add_line(splices, gap.early,
             (Splice){.pair = pool ? first_pair + insertion->pair : SPS_NONE,
                      .kind = (uint8_t)insertion->kind,
                      .from = (uint8_t)(pool ? pool->from : pipe),
                      .to = (uint8_t)(pool ? pool->to : pipe),
                      .id = (uint8_t)insertion->id,
                      .section = (uint8_t)(gap.needs_section ? lowering->core : ANY_CORE)});
  }
}

void pto_splice_closing(Splices *splices, const Kernel *kernel) {
  int32_t end = before_terminator(splices->module, kernel->end);
  const Splice *last =
      splices->last[end] == SPS_NONE ? NULL : &splices->lines.items[splices->last[end]];
  if (!kernel->ends_fenced && !(last && last->from == PIPE_ALL && last->section == ANY_CORE)) {
    add_line(splices, end, (Splice){.pair = SPS_NONE, .kind = SPS_FENCE, .from = PIPE_ALL});
  }
}

// Text --------------------------------------------------------------------------------------------

typedef struct Writer {
  const PtoFile *file;
  Text *output;
  int32_t lines_before;     // the last operation that got any
  const char *written;      // up to here in the input
  const char *address_name; // what the names of new constants start with
  Span ending;
  Span indent;
  bool is_nested; // one level deeper than `indent`
} Writer;

static void begin_line(const Writer *writer, const char *start) {
  text_add_span(writer->output, writer->indent);
  if (writer->is_nested) {
    text_add(writer->output, span_starts(writer->indent, "\t") ? "\t" : "  ");
  }
  text_add(writer->output, start);
}

static void write_line(const Writer *writer, const Splice *line) {
  Text *output = writer->output;
  if (line->section != ANY_CORE) {
    begin_line(writer, line->section == CUBE_CORE ? "pto.section.cube {" : "pto.section.vector {");
    text_add_span(output, writer->ending);
    text_add(output, "  ");
  }
  if (line->kind == SPS_FENCE) {
    begin_line(writer, "pto.barrier <PIPE_");
    text_add(output, ASCEND_PIPE_NAMES[line->from]);
    text_add_char(output, '>');
  } else {
    begin_line(writer, line->kind == SPS_SIGNAL ? "pto.set_flag[<PIPE_" : "pto.wait_flag[<PIPE_");
    text_add(output, ASCEND_PIPE_NAMES[line->from]);
    text_add(output, ">, <PIPE_");
    text_add(output, ASCEND_PIPE_NAMES[line->to]);
    text_add(output, ">, <EVENT_ID");
    text_add_char(output, (char)('0' + line->id));
    text_add(output, ">]");
  }
  text_add_span(output, writer->ending);
  if (line->section != ANY_CORE) {
    begin_line(writer, "}");
    text_add_span(output, writer->ending);
  }
}

static Span indent_of(const PtoOp *op) {
  Span before = {op->text.start - (op->column - 1), op->column - 1};
  return span_trim(before).length ? (Span){before.start, 0} : before;
}

static void copy_up_to(Writer *writer, const char *end) {
  text_add_span(writer->output, span_between(writer->written, end));
  writer->written = end;
}

static void begin_lines_before(Writer *writer, int32_t index) {
  const PtoOp *op = &writer->file->ops.items[index];
  const char *cut = cut_before(writer->file, index);
  if (writer->lines_before == index) {
    return;
  }
  writer->lines_before = index;
  copy_up_to(writer, cut);
  if (cut[-1] != writer->file->separator) {
    text_add_span(writer->output, writer->ending);
  }
  writer->indent = indent_of(op);
  writer->is_nested = is_marker(op);
}

// Nothing touches the tile, so any address will do.
static void write_address(Writer *writer, int32_t index) {
  Text *output = writer->output;
  if (!writer->address_name) {
    writer->address_name = "%idle_at";
    while (span_find(writer->file->source->text, writer->address_name)) {
      writer->address_name = arena_format(output->arena, "%s_", writer->address_name);
    }
  }
  begin_lines_before(writer, index);
  begin_line(writer, writer->address_name);
  text_format(output, "%d = arith.constant 0 : i64", index);
  text_add_span(output, writer->ending);
  copy_up_to(writer, span_end(writer->file->ops.items[index].name));
  text_format(output, " addr = %s%d", writer->address_name, index);
}

// ptoas infers a function's kind from its operations, and gives up at a flag of S or MTE2.
static void write_kind(Writer *writer, const PtoOp *function, AscendCore core) {
  const char *kind = core == CUBE_CORE ? "cube" : "vector";
  Scanner scanner = scanner_over(function->text, writer->file->separator);
  for (Span word = scanner_next(&scanner); word.length; word = scanner_next(&scanner)) {
    if (span_is(word, "attributes") && scanner_take(&scanner, "{")) {
      copy_up_to(writer, scanner.at);
      text_format(writer->output, "pto.kernel_kind = #pto.kernel_kind<%s>%s", kind,
                  scanner_take(&scanner, "}") ? "" : ", ");
      return;
    }
  }
  copy_up_to(writer, span_end(function->text) - 1);
  text_format(writer->output, "attributes {pto.kernel_kind = #pto.kernel_kind<%s>} ", kind);
}

void pto_write_spliced(const Splices *splices, Text *output) {
  const PtoFile *file = splices->module->file;
  Lines lines = lines_begin(file->source);
  Writer writer = {
      .file = file, .output = output, .written = file->source->text.start, .ending = span_of("\n")};
  if (lines_next(&lines) && lines.ending.length) {
    writer.ending = lines.ending;
  }
  VEC_RESERVE(output->arena, output, file->source->text.length + 64 * (size_t)splices->lines.count);
  for (int32_t index = 0; index < file->ops.count; index++) {
    const PtoOp *op = &file->ops.items[index];
    for (int32_t at = splices->first[index]; at != SPS_NONE; at = splices->lines.items[at].next) {
      begin_lines_before(&writer, index);
      write_line(&writer, &splices->lines.items[at]);
    }
    if (op->code == PTO_ALLOCATE && !pto_is_placed(file, op)) {
      write_address(&writer, index);
    } else if (splices->kinds[index] != ANY_CORE) {
      write_kind(&writer, op, splices->kinds[index]);
    }
  }
  copy_up_to(&writer, span_end(file->source->text));
}

static void write_op(const PtoFile *file, int32_t index, Text *output) {
  text_add_span(output, span_between(cut_before(file, index), cut_before(file, index + 1)));
}

void pto_write_reordered(const PtoFile *file, const int32_t *taken_by, Text *output) {
  int32_t passed = 0; // those before it that stay have been written
  for (int32_t index = 0; index < file->ops.count; index++) {
    for (; passed <= MAX(index, taken_by[index]); passed++) {
      if (taken_by[passed] == SPS_NONE) {
        write_op(file, passed, output);
      }
    }
    if (taken_by[index] != SPS_NONE) {
      write_op(file, taken_by[index], output);
    }
  }
}
