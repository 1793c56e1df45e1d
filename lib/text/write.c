// Writing a schedule: each node's text goes to the place of the node that was written there.
#include "graph/program.h"
#include "text/document.h"
#include "text/lookup.h"
#include "text/words.h"

static void copy(Text *text, const sps_document *document, uint32_t first, uint32_t end) {
  text_add_span(text, (Span){document->source.text.start + first, end - first});
}

static void write_node(Text *text, const sps_document *document, sps_node node, uint32_t cycle,
                       bool lacks_id) {
  const NodeText *own = &document->nodes.items[node];
  uint32_t done = own->lead;
  if (own->cycle) {
    copy(text, document, done, own->cycle);
    text_add_integer(text, cycle);
    Span rest = {document->source.text.start + own->cycle, own->code_end - own->cycle};
    done = own->cycle + (uint32_t)cut_word(&rest).length;
  }
  copy(text, document, done, own->code_end);
  int64_t id = 0;
  if (lacks_id && sps_get_id(document->program, node, &id) == SPS_OK) {
    text_add(text, " id=");
    text_add_integer(text, id);
  }
  if (!own->cycle) {
    text_add(text, " cycle=");
    text_add_integer(text, cycle);
  }
  copy(text, document, own->code_end, own->end);
}

void write_schedule(Text *text, const sps_document *document) {
  const sps_node *order = sps_order(document->program);
  const uint32_t *cycles = sps_cycles(document->program);
  sps_program_info info = program_facts(document->program);
  sps_lengths lengths;
  sps_context *context = text->arena->context;
  require_nodes_of_text(context, document);
  if (sps_get_lengths(document->program, SPS_NONE, &lengths) != SPS_OK) {
    reject(context, &BAD_ARGUMENT, NOWHERE, "the document has no schedule");
  }
  bool *lacks_id = ZERO_ARRAY(&context->scratch, bool, info.node_count);
  for (int32_t index = 0; index < document->open_choices.count; index++) {
    lacks_id[document->open_choices.items[index]] = true;
  }
  VEC_RESERVE(text->arena, text,
              text->count + document->source.text.length + (size_t)info.node_count * 16);
  uint32_t done = 0;
  for (sps_node place = 0; place < info.node_count; place++) {
    copy(text, document, done, document->nodes.items[place].lead);
    write_node(text, document, order[place], cycles[order[place]], lacks_id[order[place]]);
    done = document->nodes.items[place].end;
  }
  copy(text, document, done, (uint32_t)document->source.text.length);
}

typedef struct Delivery {
  const sps_document *document; // NULL: the program as written
  const sps_program *program;
  sps_writer write;
  void *user;
} Delivery;

static sps_status deliver(void *argument) {
  const Delivery *delivery = argument;
  sps_context *context = sps_program_context(delivery->program);
  if (!delivery->write) {
    reject(context, &BAD_ARGUMENT, NOWHERE, "the writer is NULL");
  }
  Text text = {.arena = &context->scratch};
  if (delivery->document) {
    write_schedule(&text, delivery->document);
  } else if (delivery->program->parties) {
    reject(context, &BAD_ARGUMENT, NOWHERE,
           "a program with parties cannot be written: its events have no form in .sps");
  } else {
    write_program(&text, delivery->program);
  }
  const char *string = text_string(&text);
  delivery->write(delivery->user, string, (size_t)text.count);
  return SPS_OK;
}

sps_status sps_write_schedule(const sps_document *document, sps_writer write, void *user) {
  return protect(document->arena->context, deliver,
                 &(Delivery){document, document->program, write, user});
}

sps_status sps_write_program(const sps_program *program, sps_writer write, void *user) {
  return protect(sps_program_context(program), deliver, &(Delivery){NULL, program, write, user});
}
