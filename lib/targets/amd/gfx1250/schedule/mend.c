// Regions get their bookkeeping as they are rewritten. This is for all that stays as it was.
#include "targets/amd/gfx1250/schedule/mend.h"

#include "targets/amd/gfx1250/schedule/unfold.h"
#include "targets/amd/gfx1250/schedule/writer.h"

// What goes before one instruction.
typedef struct Cure {
  uint8_t waits[COUNTER_COUNT];
  uint8_t slots;
  bool waits_for_alu; // on all of its fields
  bool pauses;
  bool works; // a slot that is no v_nop
  bool is_needed;
  bool drops_clause; // the instruction is an s_clause that a cure would break
} Cure;

static Cure *cure_at(Cure *cures, int32_t index) {
  if (!cures[index].is_needed) {
    cures[index].is_needed = true;
    memset(cures[index].waits, NO_WAIT, COUNTER_COUNT);
  }
  return &cures[index];
}

// Where classes of work share a counter, only 0 is beyond doubt.
static void add_wait(Cure *cure, Counter counter, int32_t count) {
  bool counts_in_order = counter < XCNT && counter != STORECNT;
  cure->waits[counter] = (uint8_t)MIN(cure->waits[counter], counts_in_order ? count : 0);
}

static void prescribe(const Listing *listing, Cure *cures, const Finding *finding) {
  const Instruction *instructions = listing->instructions.items;
  switch (finding->fault) {
  case SWITCH_IN_GROUP:
    for (int32_t at = finding->at; at > 0 && !is_memory(instructions[at].kind); at--) {
      if (instructions[at].kind == KIND_BANKS) {
        add_wait(cure_at(cures, at), XCNT, 0);
      }
    }
    break;
  case DROPPED_SWITCH:
    cure_at(cures, finding->at)->pauses = true;
    break;
  case TOO_MANY_TENSORS:
    add_wait(cure_at(cures, finding->at), TENSORCNT, MAX_TENSORS_IN_FLIGHT - 1);
    break;
  case UNPADDED_STATUS_READ:
  case EARLY_SCRATCH_BASE:
    cure_at(cures, finding->at)->waits_for_alu = true;
    break;
  case UNPADDED_ARRIVE:
    add_wait(cure_at(cures, finding->at), VM_VSRC, 0);
    add_wait(cure_at(cures, finding->at + 1), VM_VSRC, 0);
    break;
  case CMPX_TO_PERMLANE:
    cure_at(cures, finding->at)->works = true;
    break;
  case BROKEN_CLAUSE:
  case FALSE_REUSE:
    break;
  default:
    if (finding->lane == LANE_SLOTS) {
      Cure *cure = cure_at(cures, finding->at);
      cure->slots = MAX(cure->slots, finding->amount);
      break;
    }
    add_wait(cure_at(cures, finding->at), counter_of(finding->lane), finding->amount);
    if (finding->fault == OVERWRITTEN_ADDRESS && finding->cause == finding->at) {
      add_wait(cure_at(cures, finding->at + 1), XCNT, 0); // it must have its run to itself
    }
  }
}

// A line that holds several statements is written out first.
static void make_room(Arena *arena, Listing *listing, Cure *cures) {
  Instruction *instructions = listing->instructions.items;
  const Instruction *end = instructions + listing->instructions.count;
  const Instruction *clause = NULL;
  for (Instruction *at = instructions; at < end; at++) {
    Cure *cure = &cures[at - instructions];
    if (cure->is_needed && !takes_insertion(at) && can_unfold(listing, at) && is_folded(at)) {
      unfold(arena, listing, at);
    }
    cure->is_needed &= takes_insertion(at);
    if (cure->is_needed && clause && at < end_of_clause(clause, end)) {
      cures[clause - instructions].drops_clause = true;
    }
    clause = can_drop(at) ? at : clause;
  }
}

static int32_t write_cure(Writer *writer, const Instruction *instruction, const Cure *cure) {
  int32_t count = cure->slots + cure->works + cure->pauses + cure->waits_for_alu;
  for (int32_t slot = 0; slot < cure->slots; slot++) {
    write_line_before(writer, instruction, "v_nop");
  }
  if (cure->works) {
    write_line_before(writer, instruction, "v_cmp_eq_u32_e64 null, 0, 0");
  }
  if (cure->pauses) {
    write_line_before(writer, instruction, "s_nop 0");
  }
  for (int32_t counter = 0; counter < COUNTER_COUNT; counter++) {
    if (cure->waits[counter] != NO_WAIT) {
      write_wait_before(writer, instruction, (Counter)counter, cure->waits[counter]);
      count++;
    }
  }
  if (cure->waits_for_alu) {
    write_line_before(writer, instruction, "s_wait_alu 0");
  }
  return count;
}

Mending mend_listing(Arena *arena, const Listing *listing, const Findings *findings, Text *output) {
  int32_t count = listing->instructions.count;
  Listing unfolded = *listing;
  unfolded.instructions.items = COPY_ARRAY(arena, Instruction, listing->instructions.items, count);
  Cure *cures = ZERO_ARRAY(arena, Cure, count + 1);
  for (int32_t at = 0; at < findings->count; at++) {
    prescribe(listing, cures, &findings->items[at]);
  }
  make_room(arena, &unfolded, cures);
  Writer writer = {.listing = &unfolded, .output = output, .next = unfolded.instructions.items};
  Mending mending = {0};
  for (int32_t index = 0; index < count; index++) {
    if (cures[index].is_needed) {
      mending.growth += write_cure(&writer, &unfolded.instructions.items[index], &cures[index]);
      mending.places++;
    }
    if (cures[index].drops_clause) {
      drop_instruction(&writer, &unfolded.instructions.items[index]);
      mending.growth--;
    }
  }
  finish_writing(&writer);
  return mending;
}
