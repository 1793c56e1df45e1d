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

static Certainty certainty_by_mode(uint32_t flags) {
  return flags & IN_ASSUMED_MODE ? CERTAIN_IN_MODE : CERTAIN;
}

// Expert mode has failed on hardware where little lay between the two instructions. AMD leaves the
// wait out past some distance, and its own kernels lie in between.
static Certainty certainty_in_expert_mode(const Walk *walk, Fault fault, Track track,
                                          const Stamp *stamp) {
  enum { RESULT_OVER = 21, SOURCE_OVER = 12, ACCESS_OVER = 11, PLAIN_LATENCY = 5 };
  const Scoreboard *board = walk->board;
  const Instruction *cause = &walk->listing->instructions.items[stamp->cause];
  int32_t between = board->time - stamp->time - (is_matrix(cause->kind) ? LONG_PAUSE : 1);
  uint32_t flags = walk->instruction->flags | cause->flags;
  bool is_moot = flags & IS_PREFETCH;
  if (fault == OVERWRITTEN_MEMORY_SOURCE) {
    if (board->issued[track] - stamp->number >= ACCESS_OVER) {
      return REMOTE;
    }
    return is_moot || between >= LONG_PAUSE - 1 ? DISPUTED : certainty_by_mode(flags);
  }
  int32_t valu_since = board->issued[LANE_DOUBTFUL_WAITS] - stamp->second;
  if (valu_since >= (fault == EARLY_VALU_RESULT ? RESULT_OVER : SOURCE_OVER)) {
    return REMOTE;
  }
  bool is_slow = fault == EARLY_VALU_RESULT && cause->kind != KIND_VALU;
  bool is_near = between < (is_slow ? MAX_VA_VDST_WAIT + 1 : PLAIN_LATENCY);
  return is_near && !is_moot && stamp->second > board->done[LANE_DOUBTFUL_WAITS]
             ? certainty_by_mode(flags)
             : DISPUTED;
}

// docs/gfx1250-hazards.md has the cases, and their sources.
static Certainty certainty_of(const Walk *walk, Fault fault, Track track, const Stamp *stamp) {
  const Instruction *user = walk->instruction;
  const int32_t *issued = walk->board->issued;
  const Instruction *cause = &walk->listing->instructions.items[stamp->cause];
  bool matrix_between = issued[stamp->second_lane] > stamp->second;
  bool is_disputed = false;
  switch (fault) {
  case IN_FLIGHT_AT_SIGNAL:
    is_disputed = walk->listing->token_names.count > 64; // tokens share bits
    break;
  case MISSING_WAIT: // the LDS returns its results in order
    is_disputed =
        track == LANE_DS && user->kind == KIND_DS && !walk->is_reading && cause->kind == KIND_DS;
    break;
  case OVERWRITTEN_ADDRESS:
    is_disputed = !(user->flags & IN_MULTI_GROUP_MODE) || (cause->flags & IS_ASYNC);
    return is_disputed ? DISPUTED : certainty_by_mode(user->flags);
  case EARLY_VALU_RESULT:
  case OVERWRITTEN_VALU_SOURCE:
  case OVERWRITTEN_MEMORY_SOURCE:
    return certainty_in_expert_mode(walk, fault, track, stamp);
  case MATRIX_TO_MATRIX:
  case MATRIX_TO_VALU:
    is_disputed = matrix_between || (user->kind == KIND_MATRIX &&
                                     (fault == MATRIX_TO_VALU || walk->index != stamp->cause + 1));
    break;
  case TRANS_TO_VALU:
    is_disputed = user->kind != KIND_XDL || track == TRACK_SLOW_RESULT;
    break;
  default:
    break;
  }
  return is_disputed ? DISPUTED : CERTAIN;
}

void test_register(Walk *walk, int32_t reg, uint32_t tracks, bool is_guess) {
  Scoreboard *board = walk->board;
  FOR_EACH_BIT(track, board->tracks[reg] & tracks) {
    const Stamp *stamp = &board->stamps[track][reg];
    Lane lane = lane_of((Track)track);
    if (!is_pending(board, (Track)track, stamp)) {
      board->tracks[reg] &= ~(1U << track);
      continue;
    }
    Fault fault = fault_of((Track)track, reg);
    int32_t age = keeps_order(lane) ? board->issued[lane] - stamp->number : 0;
    Certainty certainty = certainty_of(walk, fault, (Track)track, stamp);
    note_finding(walk,
                 (Finding){walk->index, stamp->cause, walk->anchor, (uint16_t)reg, (uint8_t)fault,
                           (uint8_t)(is_guess ? POSSIBLE : certainty), (uint8_t)lane,
                           .amount = (uint8_t)(age < 0 ? -age : MIN(age, MAX_WAIT))});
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
  FOR_EACH_BIT(chunk, walk->board->used_chunks) {
    for (uint64_t reg = chunk * CHUNK; reg < MIN((chunk + 1) * CHUNK, REG_TOKEN0); reg++) {
      test_register(walk, (int32_t)reg, UINT32_MAX, true);
    }
  }
  if (walk->board->watches[WATCH_CMPX] != SPS_NONE) {
    note_finding(walk, (Finding){walk->index, walk->board->watches[WATCH_CMPX], walk->anchor,
                                 .fault = CMPX_TO_PERMLANE, .certainty = POSSIBLE});
  }
}
