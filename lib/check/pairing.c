// Pairing holds if, on every path, the signals and waits on each id alternate, and in a whole
// kernel begin with a signal and end with a wait. This file judges each block alone.
#include "check/pairing.h"

static const Rule NESTED_SIGNAL = {
    "nested-signal", "wait before signalling again; `schedule` reorders pairs if it can"};
static const Rule UNPRIMED_WAIT = {
    "unprimed-wait", "signal the id once on every path to this wait; prime a loop before it"};
static const Rule HIDDEN_ID = {"hidden-id", "use another id for the pair that spans it"};
const Rule LEFT_OPEN = {"left-open", "wait for the id on every path to the exit"};

void report_nested(Pairing *pairing, int32_t slot, sps_node signal, sps_node holder) {
  const sps_program *program = pairing->program;
  attach_nodes(report_error(program->context, &NESTED_SIGNAL, node_place(program, signal),
                            "%s signals %s while it is still open", node_title(program, signal),
                            slot_title(program, slot)),
               program, signal, holder);
  attach_nodes(report_note(program->context, node_place(program, holder), "%s opened it",
                           node_title(program, holder)),
               program, holder, SPS_NONE);
}

void report_hidden(Pairing *pairing, int32_t slot, sps_node hider, sps_node holder) {
  const sps_program *program = pairing->program;
  attach_nodes(report_error(program->context, &HIDDEN_ID, node_place(program, hider),
                            "%s may use %s inside itself, and that id is open",
                            node_title(program, hider), slot_title(program, slot)),
               program, hider, holder);
  report_note(program->context, node_place(program, holder), "%s %s it here",
              node_title(program, holder), is_signal(program, holder) ? "opens" : "closes");
}

void report_unprimed(const sps_program *program, sps_node wait, sps_node earlier,
                     const char *what) {
  attach_nodes(report_error(program->context, &UNPRIMED_WAIT, node_place(program, wait),
                            "%s waits for %s, which is not open", node_title(program, wait), what),
               program, wait, earlier);
  if (earlier != SPS_NONE) {
    attach_nodes(report_note(program->context, node_place(program, earlier), "%s closed it",
                             node_title(program, earlier)),
                 program, earlier, SPS_NONE);
  }
}

static void check_one_wait_each(Pairing *pairing, sps_node wait) {
  const sps_program *program = pairing->program;
  sps_node signal = barrier_of(program, wait)->partner;
  if (signal != SPS_NONE && barrier_of(program, signal)->partner != wait && count_fault(pairing)) {
    report_unprimed(program, wait, barrier_of(program, signal)->partner,
                    arena_format(pairing->arena, "the id of %s", node_title(program, signal)));
  }
}

// A pair that spans blocks names its id at both ends, whatever id an arrangement gives it.
static void check_choice_closes(Pairing *pairing, sps_node signal) {
  const sps_program *program = pairing->program;
  const Barrier *barrier = barrier_of(program, signal);
  if (program->is_kernel && barrier->slot == SPS_NONE && barrier->partner == SPS_NONE &&
      count_fault(pairing)) {
    attach_nodes(report_error(program->context, &LEFT_OPEN, node_place(program, signal),
                              "%s has no wait in its block, and no id for a later one to name",
                              node_title(program, signal)),
                 program, signal, SPS_NONE);
  }
}

// As written, such a wait would have been that signal's own; only another order can do this.
static void report_overtaken(const sps_program *program, const Effect *effect, sps_node wait) {
  attach_nodes(report_error(program->context, &NESTED_SIGNAL, node_place(program, effect->last),
                            "%s signals %s before %s has closed it",
                            node_title(program, effect->last), slot_title(program, effect->slot),
                            node_title(program, wait)),
               program, effect->last, SPS_NONE);
}

// `depth` counts the signals in flight, so that one nest is one fault and not two.
static void check_step(Pairing *pairing, Effect *effect, int32_t *depth, sps_node node) {
  const sps_program *program = pairing->program;
  if (is_signal(program, node)) {
    if (*depth > 0 && count_fault(pairing)) {
      report_nested(pairing, effect->slot, node, effect->last);
    }
    ++*depth;
  } else if (*depth > 0) {
    if (barrier_of(program, node)->partner == SPS_NONE && count_fault(pairing)) {
      report_overtaken(program, effect, node);
    }
    if (--*depth > 0) {
      return;
    }
  } else if (barrier_of(program, node)->partner == SPS_NONE && count_fault(pairing)) {
    report_unprimed(program, node, effect->last, slot_title(program, effect->slot));
  }
  effect->last = node;
}

typedef struct SlotState {
  int32_t effect;
  int32_t depth;
} SlotState;

static void check_hider(Pairing *pairing, sps_block block, const SlotState *states, sps_node node) {
  HiddenIds hidden = hidden_ids_of(pairing->program, node);
  for (int32_t index = 0; index < hidden.count; index++) {
    int32_t slot = hidden_slot(pairing->program, hidden.items[index]);
    SlotState state = states[slot];
    if (state.effect == SPS_NONE || pairing->effects[state.effect].block != block) {
      VEC_PUSH(pairing->arena, &pairing->early_hiders, (EarlyHider){block, slot, node});
    } else if (state.depth > 0 && is_new_faulty_hider(pairing, node) && count_fault(pairing)) {
      report_hidden(pairing, slot, node, pairing->effects[state.effect].last);
    }
  }
}

// Where no path tells, an id is open at a block's start if the block first waits for it.
static void check_early_hiders(Pairing *pairing) {
  const sps_program *program = pairing->program;
  int32_t *effect_of_slot = NONE_ARRAY(pairing->arena, int32_t, program->slots.count);
  for (int32_t index = 0, seen = 0; index < pairing->early_hiders.count; index++) {
    EarlyHider hider = pairing->early_hiders.items[index];
    for (; seen < pairing->effect_count && pairing->effects[seen].block <= hider.block; seen++) {
      effect_of_slot[pairing->effects[seen].slot] = seen;
    }
    const Effect *effect = effect_of_slot[hider.slot] == SPS_NONE
                               ? NULL
                               : &pairing->effects[effect_of_slot[hider.slot]];
    if (effect && effect->block == hider.block && !is_signal(program, effect->first) &&
        is_new_faulty_hider(pairing, hider.node) && count_fault(pairing)) {
      report_hidden(pairing, hider.slot, hider.node, effect->first);
    }
  }
}

static void check_block(Pairing *pairing, sps_block block, SlotState *states) {
  const sps_program *program = pairing->program;
  int32_t first_effect = pairing->effect_count;
  for (int32_t at = program->blocks.items[block].first; at < program->blocks.items[block].end;
       at++) {
    sps_node node = pairing->arrangement->order[at];
    if (program->nodes.items[node].barrier == SPS_NONE) {
      if (pairing->is_faulty_hider) {
        check_hider(pairing, block, states, node);
      }
      continue;
    }
    if (is_signal(program, node)) {
      check_choice_closes(pairing, node);
    } else {
      check_one_wait_each(pairing, node);
    }
    int32_t slot = arranged_slot(pairing, node);
    if (slot == SPS_NONE) {
      if (!pairing->has_choice) {
        pairing->has_choice = ZERO_ARRAY(pairing->arena, bool, program->blocks.count);
        pairing->open_at_entry = ZERO_ARRAY(pairing->arena, IntVec, program->blocks.count);
      }
      pairing->has_choice[block] = true;
    } else if (states[slot].effect < first_effect) {
      states[slot] = (SlotState){pairing->effect_count, is_signal(program, node)};
      pairing->effects[pairing->effect_count++] = (Effect){block, slot, node, node};
    } else {
      check_step(pairing, &pairing->effects[states[slot].effect], &states[slot].depth, node);
    }
  }
}

sps_status check_pairing(const sps_program *program, const Arrangement *arrangement) {
  if (program->barriers.count == 0) {
    return SPS_OK;
  }
  Arena *arena = &program->context->scratch;
  Pairing pairing = {.program = program, .arrangement = arrangement, .arena = arena};
  pairing.effects = NEW_ARRAY(arena, Effect, program->barriers.count);
  if (end_of_hiders(program) > 0) {
    pairing.is_faulty_hider = ZERO_ARRAY(arena, bool, program->nodes.count);
  }
  SlotState *states = NONE_ARRAY(arena, SlotState, program->slots.count);
  for (sps_block block = 0; block < program->blocks.count; block++) {
    check_block(&pairing, block, states);
  }
  if (program->is_kernel) {
    check_paths(&pairing);
  }
  if (pairing.early_hiders.count && pairing.faults == 0) {
    check_early_hiders(&pairing);
  }
  if (pairing.has_choice && pairing.faults == 0) {
    check_choices(&pairing);
  }
  if (pairing.faults > MOST_PAIRING_FAULTS) {
    report_note(program->context, NOWHERE, "%d more faults are not shown",
                pairing.faults - MOST_PAIRING_FAULTS);
  }
  if (pairing.faults) {
    return SPS_ILLEGAL;
  }
  return pairing.undecided ? SPS_UNDECIDED : SPS_OK;
}
