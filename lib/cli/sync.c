// New nodes are named by a letter for their job and the number of their pair: s3 and w3, primed by
// p3 and drained by d3. Fences are f0, f1 and so on.
#include "cli/sync.h"

#include "support/table.h"
#include "text/lookup.h"
#include "text/words.h"

typedef struct Splice {
  Text *text;
  const sps_document *document;
  uint32_t done; // of the document's text
  sps_node nodes_done;
  int32_t choices_done; // of its open choices
  const sps_insertion *insertions;
  Table newest_on_id;     // by pool and id: the last new signal so far that stands before a node
  bool has_passed_signal; // of the document's own; no id is borrowed before that
  Words words;
  int64_t first_number;
  int32_t pairs, signals, barriers, fences;
} Splice;

// One more than any number that the text's own names have after such a letter.
static int64_t first_free_number(const sps_document *document) {
  int64_t first = 0;
  for (sps_node node = 0; node < document->nodes.count; node++) {
    const NodeText *own = &document->nodes.items[node];
    Span rest = {document->source.text.start + own->name + 1, own->code_end - own->name - 1};
    int64_t number = 0;
    if (strchr("swpdf", rest.start[-1]) &&
        span_to_integer(span_trim(span_cut(&rest, ':')), &number) && number < INT64_MAX / 2) {
      first = MAX(first, number + 1);
    }
  }
  return first;
}

static char letter_of(const sps_insertion *insertion) {
  if (insertion->kind == SPS_FENCE) {
    return 'f';
  }
  if (insertion->kind == SPS_SIGNAL) {
    return insertion->purpose == SPS_PRIMES ? 'p' : 's';
  }
  return insertion->purpose == SPS_DRAINS ? 'd' : 'w';
}

static void write_name(const Splice *splice, const sps_insertion *insertion) {
  int32_t number =
      insertion->kind == SPS_FENCE ? splice->barriers + splice->fences : insertion->pair;
  text_add_char(splice->text, letter_of(insertion));
  text_add_integer(splice->text, splice->first_number + number);
}

static void write_insertion(Splice *splice, const sps_insertion *insertion) {
  Text *text = splice->text;
  const sps_program *program = splice->document->program;
  bool is_fence = insertion->kind == SPS_FENCE;
  write_name(splice, insertion);
  if (!is_fence) {
    text_add(text, insertion->kind == SPS_SIGNAL ? ": signal pool=" : ": wait pool=");
    text_add(text, sps_get_pool(program, insertion->pool)->name);
    text_add(text, " id=");
    text_add_integer(text, insertion->id);
    splice->pairs = MAX(splice->pairs, insertion->pair + 1);
    splice->signals += insertion->kind == SPS_SIGNAL;
  } else if (insertion->pipe == SPS_NONE) {
    text_add(text, ": fence");
    splice->fences++;
  } else {
    text_format(text, ": fence pipe=%s", sps_pipe_name(program, insertion->pipe));
    splice->barriers++;
  }
}

static void copy_bytes(Splice *splice, uint32_t end) {
  text_add_span(splice->text,
                (Span){splice->document->source.text.start + splice->done, end - splice->done});
  splice->done = end;
}

static void add_chosen_id(Splice *splice, sps_node signal) {
  int64_t id = 0;
  if (sps_get_id(splice->document->program, signal, &id) == SPS_OK) {
    copy_bytes(splice, splice->document->nodes.items[signal].code_end);
    text_format(splice->text, " id=%d", (int)id);
  }
}

// A pair whose id was borrowed is closed and opened again, and its wait is then for the new signal.
static void redirect_wait(Splice *splice, sps_node wait, const sps_node_info *info) {
  int64_t id[2] = {info->pool, info->id};
  int32_t newest = table_get(&splice->newest_on_id, KEY_OF(id));
  if (newest == SPS_NONE || splice->insertions[newest].before <= info->signal) {
    return;
  }
  const char *text = splice->document->source.text.start;
  const NodeText *own = &splice->document->nodes.items[wait];
  split_words(splice->document->arena, &splice->words,
              span_between(text + own->name, text + own->code_end));
  for (int32_t index = 1; index < splice->words.count; index++) {
    Word word = splice->words.items[index];
    if (span_is(word.key, "for")) {
      copy_bytes(splice, (uint32_t)(word.value.start - text));
      write_name(splice, &splice->insertions[newest]);
      splice->done += (uint32_t)word.value.length;
    }
  }
}

static void copy_up_to(Splice *splice, uint32_t end) {
  const sps_document *document = splice->document;
  for (; splice->nodes_done < document->nodes.count &&
         document->nodes.items[splice->nodes_done].code_end <= end;
       splice->nodes_done++) {
    sps_node_info info = node_in(document->program, splice->nodes_done);
    splice->has_passed_signal |= info.kind == SPS_SIGNAL;
    if (splice->choices_done < document->open_choices.count &&
        document->open_choices.items[splice->choices_done] == splice->nodes_done) {
      add_chosen_id(splice, document->open_choices.items[splice->choices_done++]);
    } else if (info.signal != SPS_NONE) {
      redirect_wait(splice, splice->nodes_done, &info);
    }
  }
  copy_bytes(splice, end);
}

static Span indentation(const sps_document *document, sps_node node) {
  const char *end = document->source.text.start + document->nodes.items[node].name;
  const char *start = end;
  while (start > document->source.text.start && (start[-1] == ' ' || start[-1] == '\t')) {
    start--;
  }
  return span_between(start, end);
}

static void splice_before(Splice *splice, const sps_insertion *insertion) {
  copy_up_to(splice, splice->document->nodes.items[insertion->before].lead);
  text_add_span(splice->text, indentation(splice->document, insertion->before));
  write_insertion(splice, insertion);
  text_add_span(splice->text, splice->document->newline);
  if (insertion->kind == SPS_SIGNAL && splice->has_passed_signal) {
    int64_t id[2] = {insertion->pool, insertion->id};
    *table_slot(&splice->newest_on_id, KEY_OF(id)) = (int32_t)(insertion - splice->insertions);
  }
}

static void splice_at_end(Splice *splice, const sps_insertion *insertion) {
  const sps_document *document = splice->document;
  sps_block_info block = block_in(document->program, insertion->block);
  sps_node last = block.first + block.node_count - 1;
  uint32_t end = (uint32_t)document->source.text.length;
  if (block.node_count > 0) {
    end = document->nodes.items[last].end;
  } else if (block.line) {
    end = document->block_starts.items[insertion->block];
  }
  copy_up_to(splice, end);
  text_add_span(splice->text, document->newline);
  text_add_span(splice->text, block.node_count > 0 ? indentation(document, last) : (Span){0});
  write_insertion(splice, insertion);
}

sps_status sync_document(Job *job, sps_document *document) {
  const sps_insertion *insertions = NULL;
  size_t count = 0;
  Splice splice = {.text = &job->output,
                   .document = document,
                   .newest_on_id.arena = document->arena,
                   .first_number = first_free_number(document)};
  must(job->context, sps_sync(document->program, &insertions, &count));
  splice.insertions = insertions;
  for (size_t i = 0; i < count; i++) {
    (insertions[i].before == SPS_NONE ? splice_at_end : splice_before)(&splice, &insertions[i]);
  }
  copy_up_to(&splice, (uint32_t)document->source.text.length);
  add_figure(job, "pairs", splice.pairs);
  add_figure(job, "signals", splice.signals);
  add_figure(job, "barriers", splice.barriers);
  add_figure(job, "fences", splice.fences);
  text_format(&job->summary, "added pairs: %d, primings: %d, barriers: %d, fences: %d",
              splice.pairs, splice.signals - splice.pairs, splice.barriers, splice.fences);
  return SPS_OK;
}
