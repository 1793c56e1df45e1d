// Groups a trace by warp and leaves out the waits that nothing can complete. The trace is read
// once, into a store; only then is it known which waits go, and the store is written out.
#include <inttypes.h>
#include <sys/stat.h>

#include "targets/nvidia/trace/commands.h"
#include "targets/nvidia/trace/ending.h"
#include "targets/nvidia/trace/waits.h"
#include "targets/nvidia/trace/writer.h"

static const Rule SAME_FILE = {"same-file", "give -o with a list in another folder"};

// The tracer writes each LDGSTS twice, and the simulator wants only the second.
enum { LDGSTS_TAG = INT32_MAX };

typedef struct Totals {
  int64_t kernels;
  int64_t instructions;
  int64_t waits;
  int64_t dropped;
  int64_t spared;
} Totals;

typedef struct Pruner {
  Job *job;
  Totals *totals;
  const char *input;
  const char *listed; // the trace's name in a list, and then the result's; NULL if it is in none
  const char *list_path;

  Reader reader;
  Store *store;
  Waits waits;
  Writer writer;
  const WriterSteps *steps;
  bool after_first_ldgsts;
} Pruner;

static void add_instruction(void *user, const Reader *reader, const Sass *sass) {
  Pruner *pruner = user;
  int32_t tag = SPS_NONE;
  if (sass->kind >= SASS_COPY) {
    tag = waits_add(&pruner->waits, sass, reader->syntax.place);
  } else if (sass->kind == SASS_LDGSTS && reader->is_raw) {
    tag = LDGSTS_TAG;
  }
  uint64_t cta = reader->is_raw ? grid_index(reader, reader->cta.id) : reader->position;
  StoredWarp *warp =
      store_add(pruner->store, cta << WARP_BITS | reader->warp, &reader->cta, sass->text, tag);
  note_last_line(warp, reader, sass);
}

static bool keeps_line(void *user, int32_t tag) {
  Pruner *pruner = user;
  if (tag != LDGSTS_TAG) {
    return waits_keep(&pruner->waits, tag);
  }
  pruner->after_first_ldgsts = !pruner->after_first_ldgsts;
  return !pruner->after_first_ldgsts;
}

static void take_lines(void *user, Span lines) {
  Pruner *pruner = user;
  pruner->steps->add_lines(&pruner->writer, lines);
}

static uint64_t pass_over_warp(Pruner *pruner, void (*take)(void *user, Span lines)) {
  pruner->after_first_ldgsts = false;
  return store_read(pruner->store, &(Filter){keeps_line, take, pruner});
}

// A NULL `warp` has no lines.
static void write_warp(Pruner *pruner, uint32_t number, const StoredWarp *warp) {
  uint64_t count = warp ? warp->item_count - pass_over_warp(pruner, NULL) : 0;
  if (count > UINT32_MAX) {
    reject(pruner->job->context, &PAST_LIMIT, pruner->reader.syntax.place,
           "a warp has more than %u instructions", UINT32_MAX);
  }
  pruner->totals->instructions += (int64_t)count;
  pruner->steps->begin_warp(&pruner->writer, number, (uint32_t)count);
  if (warp) {
    pass_over_warp(pruner, take_lines);
  }
  if (pruner->steps->end_warp) {
    pruner->steps->end_warp(&pruner->writer);
  }
}

static void write_ctas(Pruner *pruner) {
  Ending ending = {0};
  StoredWarp warp;
  for (bool more = store_next(pruner->store, &warp, "writing"); more; ending.cta_count++) {
    uint64_t first_key = warp.key - warp_number(&warp);
    pruner->steps->begin_cta(&pruner->writer, &warp.cta);
    for (uint32_t number = 0; number < pruner->reader.warp_count; number++) {
      bool present = more && warp.key == first_key + number;
      write_warp(pruner, number, present ? &warp : NULL);
      if (present) {
        ending_add(&ending, &warp);
        more = store_next(pruner->store, &warp, "writing");
      }
    }
    if (pruner->steps->end_cta) {
      pruner->steps->end_cta(&pruner->writer);
    }
  }
  ending_judge(&ending, pruner->job, &pruner->reader);
}

static Form form_by_name(const char *path) {
  if (path && span_ends(span_of(path), ".xz")) {
    return FORM_XZ;
  }
  return path && span_ends(span_of(path), ".tracez") ? FORM_TRACEZ : FORM_TEXT;
}

// False if --to is not given.
static bool asked_form(const Job *job, Form *form) {
  static const char *const NAMES[] = {"text", "xz", "tracez"};
  const char *asked = find_setting(job, "to");
  for (size_t i = 0; asked && i < COUNT_OF(NAMES); i++) {
    if (strcmp(asked, NAMES[i]) == 0) {
      *form = (Form)i;
      return true;
    }
  }
  if (asked) {
    reject(job->context, &BAD_ARGUMENT, NOWHERE, "--to takes text, xz or tracez, not '%s'", asked);
  }
  return false;
}

// Simulators that read traces before version 6 know no .tracez.
static Form choose_form(const Pruner *pruner) {
  Form form = FORM_TRACEZ;
  if (asked_form(pruner->job, &form)) {
    return form;
  }
  if (!pruner->listed) {
    return form_by_name(pruner->job->output_path);
  }
  return pruner->reader.syntax.version >= 6 ? FORM_TRACEZ : form_by_name(pruner->listed);
}

static void require_other_file(const Job *job, const char *input, const char *output) {
  struct stat in;
  struct stat out;
  if (!job->output_path && stat(input, &in) == 0 && stat(output, &out) == 0 &&
      in.st_dev == out.st_dev && in.st_ino == out.st_ino) {
    reject(job->context, &SAME_FILE, NOWHERE, "the result would replace %s", input);
  }
}

static const char *rename_listed(Pruner *pruner, Form form) {
  static const char *const ENDINGS[] = {".traceg", ".traceg.xz", ".tracez"};
  Job *job = pruner->job;
  Span name = span_of(pruner->listed);
  const char *ending = span_find(name, ".trace");
  name = ending ? span_between(name.start, ending) : name;
  pruner->listed = arena_format(job->arena, "%.*s%s", (int)name.length, name.start, ENDINGS[form]);
  const char *path = path_beside(job->arena, pruner->list_path, pruner->listed);
  require_other_file(job, pruner->input, path);
  return path;
}

static void write_result(Pruner *pruner) {
  Job *job = pruner->job;
  Form form = choose_form(pruner);
  const char *path = pruner->listed ? rename_listed(pruner, form) : job->output_path;
  pruner->writer = (Writer){.context = job->context,
                            .trace = &pruner->reader,
                            .file = job->open_output(job, path),
                            .name = path ? path : "the result",
                            .form = form,
                            .pending = {.arena = &job->context->scratch},
                            .packed = {.arena = &job->context->scratch}};
  pruner->steps = form == FORM_TRACEZ ? &TRACEZ_STEPS : &TEXT_STEPS;
  pruner->steps->begin(&pruner->writer);
  write_ctas(pruner);
  pruner->steps->end(&pruner->writer);
}

static sps_status group_and_write(void *argument) {
  Pruner *pruner = argument;
  sps_context *context = pruner->job->context;
  pruner->waits = waits_begin(context);
  read_trace(&pruner->reader, context, pruner->input);
  waits_decide(&pruner->waits);
  write_result(pruner);
  pruner->totals->kernels++;
  pruner->totals->waits += pruner->waits.total;
  pruner->totals->dropped += pruner->waits.dropped;
  pruner->totals->spared += pruner->waits.spared;
  return SPS_OK;
}

static void prune_kernel(Pruner *pruner) {
  sps_context *context = pruner->job->context;
  Arena *arena = arena_create(context);
  pruner->reader = (Reader){.visit = add_instruction, .user = pruner};
  pruner->store = store_create(arena, STORE_POOL_BYTES);
  sps_status status = protect(context, group_and_write, pruner);
  writer_close(&pruner->writer);
  reader_close(&pruner->reader);
  store_close(pruner->store);
  arena_dispose(arena);
  must(context, status);
}

static void prune_list(Job *job, Totals *totals) {
  const char *path = job->output_path;
  if (!path) {
    path = path_beside(job->arena, job->input.path, "kernelslist.g");
    require_other_file(job, job->input.path, path);
  }
  KernelList list = read_kernel_list(job);
  Text text = {.arena = job->arena};
  for (int32_t i = 0; i < list.count; i++) {
    const ListItem *item = &list.items[i];
    Pruner pruner = {job, totals, item->path, item->text, .list_path = path};
    if (item->path) {
      prune_kernel(&pruner);
    }
    text_format(&text, "%s\n", pruner.listed);
  }
  write_trace_bytes(job->context, job->open_output(job, path), path, text.items, text.count);
  text_format(&job->summary, "wrote %s and %" PRId64 " trace%s; ", path, totals->kernels,
              plural_ending(totals->kernels));
}

sps_status prune_traces(Job *job) {
  Totals totals = {0};
  asked_form(job, &(Form){FORM_TEXT}); // refuses a wrong name before the long read
  if (is_kernel_list(job->input.path)) {
    prune_list(job, &totals);
  } else {
    prune_kernel(&(Pruner){job, &totals, .input = job->input.path});
  }
  text_format(&job->summary, "dropped %" PRId64 " of %" PRId64 " waits; %" PRId64 " instructions",
              totals.dropped, totals.waits, totals.instructions);
  add_figure(job, "kernels", totals.kernels);
  add_figure(job, "instructions", totals.instructions);
  add_figure(job, "waits", totals.waits);
  add_figure(job, "waits_dropped", totals.dropped);
  add_figure(job, "waits_spared", totals.spared);
  return SPS_OK;
}
