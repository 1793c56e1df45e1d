// Whether an instruction touches a register too early, and how sure the sources are of that.
#include "targets/amd/gfx1250/check/walk.h"

enum { MOST_FINDINGS = 1 << 23 };

// Findings ----------------------------------------------------------------------------------------

void note_finding(Walk *walk, Finding finding) {
  if (walk->findings.count == MOST_FINDINGS) {
    reject(walk->arena->context, &PAST_LIMIT, place_of(walk->listing, walk->instruction),
           "more than %d uses of a register come too early", MOST_FINDINGS);
  }
  VEC_PUSH(walk->arena, &walk->findings, finding);
}

void note_fault(Walk *walk, Fault fault, Certainty certainty, int32_t cause) {
  bool is_filler = walk->instruction->kind >= KIND_WAIT || fault == SWITCH_IN_GROUP;
  note_finding(walk, (Finding){.at = walk->index,
                               .cause = cause,
                               .anchor = is_filler ? cause : walk->index,
                               .fault = (uint8_t)fault,
                               .certainty = (uint8_t)certainty});
}

static Fault fault_of(Track track, int32_t reg) {
  if (reg >= REG_TOKEN0) {
    return IN_FLIGHT_AT_SIGNAL;
  }
  if (track < DATA_LANES) {
    return reg == REG_SCC ? EARLY_ISFIRST : MISSING_WAIT;
  }
  if (track < LANE_PLAIN) {
    return track < LANE_DS_SOURCE ? OVERWRITTEN_ADDRESS : OVERWRITTEN_MEMORY_SOURCE;
  }
  if (track < TRACK_FACTOR) {
    return track < TRACK_VALU_SOURCE ? EARLY_VALU_RESULT : OVERWRITTEN_VALU_SOURCE;
  }
  if (track < TRACK_TRANS_RESULT) {
    return track == TRACK_FACTOR || track == TRACK_OLDER_FACTOR ? MATRIX_TO_MATRIX : MATRIX_TO_VALU;
  }
  return TRANS_TO_VALU;
}

// LLVM 22 drops a vm_vsrc wait beside one that is as strict, even on the wrong counter.
static bool follows_other_wait(const Walk *walk, int32_t count) {
  for (int32_t at = walk->index - 1;
       at >= 0 && walk->listing->instructions.items[at].kind >= KIND_WAIT; at--) {
    const Instruction *wait = &walk->listing->instructions.items[at];
    if (wait->kind == KIND_WAIT &&
        MIN(wait->waits[LOADCNT], MIN(wait->waits[STORECNT], wait->waits[DSCNT])) <= count) {
      return true;
    }
  }
  return false;
}

// A rule is certain where LLVM 22 and stinkytofu both pad. docs/gfx1250.md has the cases.
static bool is_disputed(const Walk *walk, Fault fault, Track track, const Stamp *stamp) {
  const Instruction *user = walk->instruction;
  const int32_t *issued = walk->board->issued;
  int32_t doubt = issued[stamp->second_lane] - stamp->second;
  bool may_be_over = doubt >= stamp->number - issued[LANE_SLOTS];
  bool is_assumed = user->flags & IN_ASSUMED_MODE;
  uint32_t cause = walk->listing->instructions.items[stamp->cause].flags;
  switch (fault) {
  case IN_FLIGHT_AT_SIGNAL:
    return walk->listing->token_names.count > 64; // tokens share bits
  case OVERWRITTEN_ADDRESS:
    return is_assumed || (cause & IS_ASYNC) || !(user->flags & IN_MULTI_GROUP_MODE);
  case EARLY_VALU_RESULT:
    return is_assumed || (user->flags & IS_ASYNC) || doubt > MAX_VA_VDST_WAIT ||
           stamp->second <= walk->board->done[LANE_DOUBTFUL_WAITS];
  case OVERWRITTEN_MEMORY_SOURCE:
    return is_assumed || (cause & (IS_ASYNC | IS_PREFETCH)) ||
           follows_other_wait(walk, issued[track] - stamp->number);
  case OVERWRITTEN_VALU_SOURCE:
    return true;
  case MATRIX_TO_MATRIX:
    return may_be_over || (user->kind != KIND_XDL && walk->index != stamp->cause + 1);
  case MATRIX_TO_VALU:
    return may_be_over || track == TRACK_ACCUMULATOR || user->kind == KIND_TRANS ||
           user->kind == KIND_MATRIX || ((user->flags & IS_DUAL) && !walk->is_reading);
  case TRANS_TO_VALU:
    return may_be_over || user->kind != KIND_XDL || track == TRACK_SLOW_RESULT;
  default:
    return false;
  }
}

void test_register(Walk *walk, int32_t reg, uint32_t tracks, bool is_guess) {
  Scoreboard *board = walk->board;
  EACH_BIT(track, board->tracks[reg] & tracks) {
    const Stamp *stamp = &board->stamps[track][reg];
    Lane lane = lane_of((Track)track);
    if (!is_pending(board, (Track)track, stamp)) {
      board->tracks[reg] &= ~(1U << track);
      continue;
    }
    Fault fault = fault_of((Track)track, reg);
    int32_t age = keeps_order(lane) ? board->issued[lane] - stamp->number : 0;
    Certainty certainty = is_disputed(walk, fault, (Track)track, stamp) ? DISPUTED : CERTAIN;
    note_finding(walk, (Finding){walk->index, stamp->cause, walk->anchor, (uint16_t)reg,
                                 (uint8_t)fault, (uint8_t)(is_guess ? POSSIBLE : certainty),
                                 (uint8_t)lane, (uint8_t)(age < 0 ? -age : MIN(age, MAX_WAIT))});
  }
}

// Uses --------------------------------------------------------------------------------------------

// The tracks that hold up an instruction, by an operand's access.
typedef struct Obeyed {
  uint32_t reads;
  uint32_t writes;
} Obeyed;

static Obeyed obeyed_by(const Instruction *instruction) {
  Obeyed obeyed = {RESULT_TRACKS, RESULT_TRACKS | SOURCE_TRACKS | addresses_obeyed(instruction)};
  Kind kind = instruction->kind;
  if (is_memory(kind)) {
    obeyed.reads |= VALU_RESULT_TRACKS;
    obeyed.writes |= VALU_RESULT_TRACKS | VALU_SOURCE_TRACKS;
  } else if (is_valu_slot(kind)) {
    obeyed.reads |= 1 << TRACK_TRANS_RESULT | (is_matrix(kind) ? 1 << TRACK_FACTOR : 0);
    obeyed.reads |= kind == KIND_XDL ? 1U << TRACK_SLOW_RESULT : 1U << TRACK_PRODUCT;
    obeyed.writes |= 1 << TRACK_TRANS_SOURCE;
    obeyed.writes |= kind == KIND_XDL
                         ? 0
                         : 1 << TRACK_PRODUCT | 1 << TRACK_MATRIX_SOURCE | 1 << TRACK_ACCUMULATOR;
  }
  return obeyed;
}

void test_operands(Walk *walk) {
  const Instruction *instruction = walk->instruction;
  Obeyed obeyed = obeyed_by(instruction);
  const uint32_t by_access[] = {0, obeyed.reads, obeyed.writes, obeyed.reads | obeyed.writes};
  const Operand *operand = operands_of(walk->listing, instruction);
  for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
    uint32_t tracks = by_access[operand->access];
    walk->is_reading = operand->access & ACCESS_READ;
    if (is_matrix(instruction->kind) && is_accumulator(instruction, operand)) {
      tracks &= ~(1U << TRACK_FACTOR);
    }
    tracks |= (tracks & MATRIX_TRACKS) << TO_OLDER;
    for (int32_t reg = operand->first; reg < operand->first + operand->count; reg++) {
      if (walk->board->tracks[reg] & tracks) {
        test_register(walk, reg, tracks, false);
      }
    }
  }
}

void test_everything(Walk *walk) {
  EACH_BIT(chunk, walk->board->used_chunks) {
    for (uint64_t reg = chunk * CHUNK; reg < MIN((chunk + 1) * CHUNK, REG_TOKEN0); reg++) {
      test_register(walk, (int32_t)reg, UINT32_MAX, true);
    }
  }
  if (walk->board->watches[WATCH_CMPX] != SPS_NONE) {
    note_finding(walk, (Finding){walk->index, walk->board->watches[WATCH_CMPX], walk->anchor,
                                 .fault = CMPX_TO_PERMLANE, .certainty = POSSIBLE});
  }
}
