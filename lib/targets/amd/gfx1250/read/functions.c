// Functions: what each entry of the file, and each routine that is called, reaches by its branches.
#include "targets/amd/gfx1250/read/reader.h"

static void add_function(const Reader *reader, int32_t entry, const bool *runs, IntVec *stack) {
  Listing *listing = reader->listing;
  Block *blocks = listing->blocks.items;
  const Symbol *label = label_of(reader, &blocks[entry]);
  Function function = {blocks[entry].label, entry, label && label->is_kernel,
                       label && label->is_function, .launch = label ? label->launch : (Launch){0}};
  VEC_PUSH(reader->arena, stack, entry);
  while (stack->count) {
    int32_t index = VEC_POP(stack);
    if (index != SPS_NONE && runs[index] && blocks[index].function == SPS_NONE) {
      blocks[index].function = listing->functions.count;
      bool jumps = last_of(listing, &blocks[index])->special == OP_SET_PC;
      *(jumps ? &function.returns : &function.runs_off) |= leads_elsewhere(listing, &blocks[index]);
      VEC_PUSH(reader->arena, stack, blocks[index].next);
      VEC_PUSH(reader->arena, stack, blocks[index].target);
    }
  }
  VEC_PUSH(reader->arena, &listing->functions, function);
}

static bool enters_function(const Listing *listing, const FlowEdge *edge) {
  const Block *to = block_of(listing, edge->to);
  bool returns = to > listing->blocks.items && last_of(listing, to - 1)->kind == KIND_CALL &&
                 !to->label.length;
  const Instruction *jump = last_of(listing, block_of(listing, edge->from));
  return edge->kind == IS_TAKEN && (jump->flags & IS_OPAQUE) && !returns;
}

// A declared function ends with a branch, s_endpgm or at least a directive.
static void require_whole(const Reader *reader) {
  const Listing *listing = reader->listing;
  const Block *block = &VEC_LAST(&listing->blocks);
  const Instruction *last = last_of(listing, block);
  bool has_ended =
      last->kind == KIND_END || (last->kind == KIND_BRANCH && !(last->flags & IS_CONDITIONAL));
  if (block->function == SPS_NONE || has_ended) {
    return;
  }
  bool is_closed = last->kind == KIND_DIRECTIVE &&
                   span_find(span_between(listing->instructions.items[block->first].text.start,
                                          span_end(listing->text)),
                             ".size");
  bool is_cut = last->kind == KIND_UNKNOWN && !span_ends(listing->source->text, "\n");
  if ((listing->functions.items[block->function].is_declared && !is_closed) || is_cut) {
    reject(reader->context, &TRUNCATED_ASSEMBLY, place_of(listing, last),
           "the file ends in the middle of a function");
  }
}

void find_functions(Reader *reader) {
  Listing *listing = reader->listing;
  const FlowGraph *graph = &listing->graph;
  Block *blocks = listing->blocks.items;
  bool *runs = ZERO_ARRAY(reader->arena, bool, listing->blocks.count);
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    runs[graph->nodes.items[node].block] = true;
    Block *block = &blocks[graph->nodes.items[node].block];
    const Symbol *label = label_of(reader, block);
    block->is_entry |= graph->nodes.items[node].is_root || (label && label->is_function);
    EACH_EDGE_OUT(edge, graph, node) {
      blocks[graph->nodes.items[edge->to].block].is_entry |= enters_function(listing, edge);
    }
  }
  IntVec stack = {0};
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    if (blocks[index].is_entry) {
      add_function(reader, index, runs, &stack);
    }
  }
  require_whole(reader);
}
