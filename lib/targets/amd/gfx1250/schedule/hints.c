// s_delay_alu and s_clause.
#include "targets/amd/gfx1250/schedule/draft.h"

// The fields of s_delay_alu. A dependence is its base plus how many such instructions back it is.
enum {
  VALU_BASE = 0,
  VALU_REACH = 4,
  TRANS_BASE = 4,
  TRANS_REACH = 3,
  SALU_CYCLE_1 = 9,
  SKIP_SHIFT = 4,
  LONGEST_SKIP = 5,
  SECOND_SHIFT = 7,
  LOOK_BACK = 16
};

static const Instruction *instruction_at(const Region *region, const Step *step) {
  return step->kind == STEP_NODE ? region->nodes.items[step->value].instruction : NULL;
}

static bool feeds(const Listing *listing, const Instruction *from, const Instruction *to) {
  const Operand *results = operands_of(listing, from);
  const Operand *sources = operands_of(listing, to);
  for (const Operand *a = results; a < results + from->operand_count; a++) {
    for (int i = 0; (a->access & ACCESS_WRITE) && i < to->operand_count; i++) {
      const Operand *b = &sources[i];
      if ((b->access & ACCESS_READ) && a->first < b->first + b->count &&
          b->first < a->first + a->count) {
        return true;
      }
    }
  }
  return false;
}

// The nearest producer, or 0 if it cannot be named. Scalar code waits for VALU results by itself.
static int name_dependence(const Region *region, const Steps *steps, int32_t at) {
  const Instruction *consumer = instruction_at(region, &steps->items[at]);
  int valu = 0;
  int trans = 0;
  for (int32_t i = at - 1; i >= MAX(at - LOOK_BACK, 0); i--) {
    const Instruction *producer = instruction_at(region, &steps->items[i]);
    Kind kind = producer ? producer->kind : KIND_WAIT;
    bool is_trans = kind == KIND_TRANS || kind == KIND_XDL;
    trans += is_trans;
    valu += (is_valu_slot(kind) && !is_trans) || steps->items[i].kind == STEP_VNOP;
    if (!producer || kind >= KIND_SMEM || !feeds(region->listing, producer, consumer)) {
      continue;
    }
    if (kind == KIND_SALU || consumer->kind == KIND_SALU) {
      return kind == KIND_SALU && i == at - 1 ? SALU_CYCLE_1 : 0;
    }
    if (is_trans) {
      return trans <= TRANS_REACH ? TRANS_BASE + trans : 0;
    }
    return valu <= VALU_REACH ? VALU_BASE + valu : 0;
  }
  return 0;
}

// One instruction names two dependences, if only ALU instructions and waits lie between them.
void add_delays(const Region *region, Steps *steps) {
  int32_t half_full = SPS_NONE;
  for (int32_t i = 0; i < steps->count; i++) {
    Step *step = &steps->items[i];
    step->delay = 0;
    if (step->kind != STEP_NODE || instruction_at(region, step)->kind >= KIND_SMEM) {
      half_full = step->kind == STEP_WAIT ? half_full : SPS_NONE;
      continue;
    }
    int dependence = step->stalls ? name_dependence(region, steps, i) : 0;
    if (dependence && half_full != SPS_NONE && i - half_full <= LONGEST_SKIP) {
      steps->items[half_full].delay |=
          (uint16_t)((i - half_full) << SKIP_SHIFT | dependence << SECOND_SHIFT);
      half_full = SPS_NONE;
    } else if (dependence) {
      step->delay = (uint16_t)dependence;
      half_full = i;
    }
  }
}

static bool can_share_clause(const Instruction *a, const Instruction *b) {
  uint32_t telling = IS_PREFETCH | IS_ASYNC;
  return a && b && is_memory(a->kind) && a->kind == b->kind && !((a->flags ^ b->flags) & telling);
}

// Accesses of one kind in a row form one clause, if the input had any of them in one. Loads and
// stores share it, as they do in llc's code for this chip. Returns its length, or 0.
static int32_t find_clause(const Region *region, const Steps *steps, int32_t first, int32_t *end) {
  const Instruction *leader = instruction_at(region, &steps->items[first]);
  bool is_wanted = false;
  int32_t at = first;
  for (; at < MIN(steps->count, first + MAX_CLAUSE - 1) &&
         can_share_clause(leader, instruction_at(region, &steps->items[at]));
       at++) {
    is_wanted |= region->nodes.items[steps->items[at].value].in_clause;
  }
  *end = MAX(at, first + 1);
  return is_wanted && at - first > 1 ? at - first : 0;
}

void add_clauses(const Region *region, Steps *steps) {
  for (int32_t first = 0, end = 0; first < steps->count; first = end) {
    steps->items[first].clause = (uint8_t)find_clause(region, steps, first, &end);
  }
}

bool joins_clauses(const Region *region, const Steps *steps) {
  int32_t saved = 0;
  for (const Instruction *at = region->first; at < region->end; at++) {
    saved += at->kind == KIND_CLAUSE;
  }
  for (int32_t first = 0, end = 0; first < steps->count; first = end) {
    saved -= find_clause(region, steps, first, &end) > 0;
  }
  return saved > 0;
}
