// The proof's rule for an object that only counts up, and whose additions have no fixed stage.
//
// Whichever additions bring it to a level, what is then known of a party is at least the n-th
// smallest of what the additions know of it. That rests on additions that the replay has yet to
// reach, so it takes their clocks from the round before, and goes round until none has shrunk. By
// induction on the steps of any run, clocks that justify themselves in this way are right.
#include "check/progress/proof.h"

enum { MAX_TALLY_CELLS = 1 << 26, WINDOW_MARGIN = 8, WINDOW_IN_LEVELS = 3 };

struct Tally {
  Levels additions; // in the run's order, with the total after each
  int32_t *times;   // a clock for each: this round's if it has been replayed, else the last round's
  int32_t *floors;  // for each, the least of the last round's from it on
  int32_t *highest; // of this round's so far
  int32_t done;
  int32_t done_at_last_level;
  bool is_even; // all additions are of one size
};

typedef struct Weighted {
  int32_t time;
  int64_t weight;
} Weighted;

typedef struct Life {
  int64_t size; // of its arrivals
  int32_t inits;
  bool retires;
} Life;

// A barrier is such an object if it has one life, and every arrival is a plain one of one size.
static bool keeps_counting(const Event *event, Life *life) {
  switch (event->action) {
  case SPS_INIT:
  case SPS_RETIRE:
    life->inits += event->action == SPS_INIT;
    life->retires |= event->action == SPS_RETIRE;
    return life->inits < 2 || !life->retires;
  case SPS_ARRIVE:
    life->size = life->size ? life->size : event->value;
    return event->value == life->size && life->size > 0 && !event->bytes && !event->quorum &&
           !(event->flags & (SPS_DROP | SPS_NOT_LAST | SPS_REDUCES));
  default:
    return event->action != SPS_AWAIT_ARRIVAL;
  }
}

bool *find_countable(Arena *arena, const Parties *model) {
  int32_t count = model->objects.count;
  bool *countable = NEW_ARRAY(arena, bool, count);
  Life *lives = ZERO_ARRAY(arena, Life, count);
  for (sps_object index = 0; index < count; index++) {
    const Object *object = &model->objects.items[index];
    countable[index] = object->is_barrier || counter_only_rises(object);
  }
  for (const Event *event = model->events.items; event < model->events.items + model->events.count;
       event++) {
    if (event->object != SPS_NONE && model->objects.items[event->object].is_barrier) {
      countable[event->object] &= keeps_counting(event, &lives[event->object]);
    }
  }
  return countable;
}

bool ask_to_count(Proof *proof, sps_object object) {
  proof->might_count = true;
  if (!proof->countable || !proof->countable[object]) {
    return false;
  }
  proof->wants_tally[object] = proof->redo = true;
  return true;
}

static bool is_addition(const Event *event) {
  return (event->action == SPS_ADD || event->action == SPS_ARRIVE) && event->value > 0;
}

static void list_additions(Proof *proof, const Run *run) {
  for (int32_t index = 0; index < run->count; index++) {
    const Event *event = &proof->events[step_event(run->steps[index])];
    if (has_effect(&run->world, run->steps[index]) && proof->wants_tally[event->object] &&
        is_addition(event)) {
      Levels *additions = &proof->tallies[event->object]->additions;
      int64_t total = event->value + (additions->count ? VEC_LAST(additions).value : 0);
      VEC_PUSH(proof->arena, additions, (Level){total, step_event(run->steps[index])});
      proof->tallies[event->object]->is_even &= event->value == additions->items[0].value;
    }
  }
}

static void allocate_times(Proof *proof, Tally *tally) {
  int64_t cells = (int64_t)(tally->additions.count + 1) * proof->clocks.width;
  proof->tally_cells += cells;
  if (proof->tally_cells <= MAX_TALLY_CELLS) {
    tally->times = arena_filled(proof->arena, (size_t)cells, sizeof(int32_t), 0x7f);
    tally->floors = NEW_ARRAY(proof->arena, int32_t, cells);
    tally->highest = NEW_ARRAY(proof->arena, int32_t, proof->clocks.width);
  }
}

static void rewind_tally(Tally *tally, int32_t width) {
  int32_t cells = (tally->additions.count + 1) * width;
  for (int32_t cell = cells - 1; cell >= 0; cell--) {
    int32_t later = cell + width < cells ? tally->floors[cell + width] : INT32_MAX;
    tally->floors[cell] = MIN(tally->times[cell], later);
  }
  memset(tally->highest, 0, sizeof(int32_t) * width);
  tally->done = tally->done_at_last_level = 0;
}

bool prepare_tallies(Proof *proof, const Run *run) {
  int32_t count = proof->model->objects.count;
  for (sps_object object = 0; object < count; object++) {
    if (proof->wants_tally[object]) {
      proof->tallies[object] = COPY_ARRAY(proof->arena, Tally, &(Tally){.is_even = true}, 1);
    }
  }
  list_additions(proof, run);
  for (sps_object object = 0; object < count; object++) {
    if (proof->wants_tally[object]) {
      allocate_times(proof, proof->tallies[object]);
      proof->wants_tally[object] = false;
    }
    if (proof->tally_cells > MAX_TALLY_CELLS) {
      return false;
    }
    if (proof->tallies[object]) {
      rewind_tally(proof->tallies[object], proof->clocks.width);
    }
  }
  return true;
}

void count_addition(Proof *proof, Tally *tally, Stamp now) {
  int32_t width = proof->clocks.width;
  int32_t *times = &tally->times[tally->done++ * width];
  Stamp whole = stamp_flatten(&proof->clocks, now);
  const int32_t *fresh = stamp_times(whole);
  for (int32_t column = 0; column < width; column++) {
    proof->redo |= fresh[column] < times[column];
    times[column] = fresh[column];
    tally->highest[column] = MAX(tally->highest[column], fresh[column]);
  }
  stamp_drop(&proof->clocks, &whole);
}

// The least time at or below which `needed` of the weight lies.
static int32_t select_time(Weighted *items, int32_t count, int64_t needed) {
  for (;;) {
    int32_t pivot = items[count / 2].time;
    int64_t below = 0;
    int64_t equal = 0;
    for (int32_t index = 0; index < count; index++) {
      below += items[index].time < pivot ? items[index].weight : 0;
      equal += items[index].time == pivot ? items[index].weight : 0;
    }
    if (below < needed && needed <= below + equal) {
      return pivot;
    }
    bool keep_lower = needed <= below;
    needed -= keep_lower ? 0 : below + equal;
    int32_t kept = 0;
    for (int32_t index = 0; index < count; index++) {
      items[kept] = items[index];
      kept += keep_lower ? items[index].time < pivot : items[index].time > pivot;
    }
    count = kept;
  }
}

static int64_t total_before(const Tally *tally, int32_t index) {
  return index ? tally->additions.items[index - 1].value : 0;
}

// Additions before the window are taken to know nothing, and those after it to be countless.
static void find_level_times(Proof *proof, const Tally *tally, int32_t *level) {
  int32_t width = proof->clocks.width;
  int32_t reach = WINDOW_MARGIN + WINDOW_IN_LEVELS * (tally->done - tally->done_at_last_level);
  int32_t first = MAX(tally->done - reach, 0);
  int32_t count = MIN(tally->done + reach, tally->additions.count) - first;
  int64_t needed = total_before(tally, tally->done - 1) + 1 - total_before(tally, first);
  ArenaMark mark = arena_mark(proof->arena);
  Weighted *items = NEW_ARRAY(proof->arena, Weighted, count);
  for (int32_t column = 0; column < width; column++) {
    level[column] = tally->highest[column];
    if (tally->is_even && tally->floors[tally->done * width + column] >= level[column]) {
      continue;
    }
    for (int32_t index = first; index < first + count; index++) {
      items[index - first] =
          (Weighted){tally->times[index * width + column],
                     total_before(tally, index + 1) - total_before(tally, index)};
    }
    int32_t time = select_time(items, count, needed);
    level[column] = MIN(time, tally->floors[(first + count) * width + column]);
  }
  arena_release(proof->arena, mark);
}

void reach_level(Proof *proof, Track *track, Tally *tally, sps_event closer) {
  track->open.stamp = stamp_flatten(&proof->clocks, stamp_at(&proof->clocks, closer));
  find_level_times(proof, tally, stamp_times(track->open.stamp));
  track->open.updates = closer;
  track->open.is_level = true;
  tally->done_at_last_level = tally->done;
}

void require_all_counted(Proof *proof, const Tally *tally, Stamp now) {
  for (int32_t index = 0; index < tally->done; index++) {
    require_before(proof, tally->additions.items[index].event, now);
  }
}
