// Blocks that hide ids, most of them illegal as written, against a search of every order and id.
#include "core/fixture.h"
#include "support/context.h"
#include "support/random.h"
#include "support/table.h"

enum { NODES = 13, MOST_IDS = 3 };

typedef struct Item {
  sps_kind kind;
  int32_t id;     // of a signal, or SPS_NONE
  int32_t signal; // of a wait
  uint32_t preds;
  uint32_t hidden;
  bool continues;
} Item;

typedef struct Puzzle {
  Item items[NODES + 1];
  int32_t ids;
  Table dead;
} Puzzle;

typedef struct State {
  uint32_t gone;
  int32_t due_part;
  int32_t holders[MOST_IDS];
} State;

static bool may_go(const Puzzle *puzzle, const State *state, int32_t node, int32_t id) {
  const Item *item = &puzzle->items[node];
  bool may = !(state->gone >> node & 1) && !(item->preds & ~state->gone) &&
             state->due_part == (item->continues ? node : SPS_NONE);
  for (int32_t other = 0; other < puzzle->ids; other++) {
    may &= !(item->hidden >> other & 1) || state->holders[other] == SPS_NONE;
  }
  if (item->kind == SPS_SIGNAL) {
    return may && state->holders[id] == SPS_NONE && (item->id == SPS_NONE || item->id == id);
  }
  return may && (item->kind == SPS_WAIT ? state->holders[id] == item->signal : id == 0);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the nodes
static bool can_finish(Puzzle *puzzle, State state) {
  if (table_get(&puzzle->dead, KEY_OF(state)) != SPS_NONE) {
    return false;
  }
  for (int32_t move = 0; move < NODES * puzzle->ids; move++) {
    int32_t node = move % NODES;
    int32_t id = move / NODES;
    State next = state;
    next.gone |= 1U << node;
    next.due_part = puzzle->items[node + 1].continues ? node + 1 : SPS_NONE;
    if (puzzle->items[node].kind != SPS_OPERATION) {
      next.holders[id] = puzzle->items[node].kind == SPS_SIGNAL ? node : SPS_NONE;
    }
    if (may_go(puzzle, &state, node, id) && can_finish(puzzle, next)) {
      return true;
    }
  }
  *table_slot(&puzzle->dead, KEY_OF(state)) = 1;
  return state.gone == (1U << NODES) - 1;
}

static void draw_items(Puzzle *puzzle, Random *random) {
  int32_t open[NODES] = {0};
  for (int32_t node = 0, open_count = 0; node < NODES; node++) {
    Item *item = &puzzle->items[node];
    int32_t roll = random_below(random, 10);
    if (open_count > 0 && (roll < 2 || open_count >= NODES - node)) {
      int32_t at = random_below(random, open_count);
      *item = (Item){.kind = SPS_WAIT, .signal = open[at], .preds = 1U << open[at]};
      open[at] = open[--open_count];
    } else if (roll < 6) {
      int32_t id = random_below(random, 4 * puzzle->ids);
      *item = (Item){.kind = SPS_SIGNAL, .id = id < puzzle->ids ? id : SPS_NONE};
      open[open_count++] = node;
    } else {
      item->hidden = (uint32_t)random_below(random, 1 << puzzle->ids);
      item->continues = node > 0 && item[-1].kind == SPS_OPERATION && random_percent(random, 40);
    }
    for (int32_t earlier = 0; earlier < node; earlier++) {
      item->preds |= (uint32_t)random_percent(random, 14) << earlier;
    }
  }
}

static void add_item(sps_program *program, const Item *item) {
  sps_node_info info;
  sps_node_init(&info);
  info.kind = item->kind;
  if (item->kind == SPS_SIGNAL) {
    info.pool = 0;
    info.id = item->id;
    info.flags = item->id == SPS_NONE ? 0 : SPS_HAS_ID;
  } else if (item->kind == SPS_WAIT) {
    info.signal = item->signal;
  }
  sps_node node = SPS_NONE;
  assert_ok(sps_add_node(program, &info, &node));
  for (uint32_t preds = item->preds; preds; preds &= preds - 1) {
    assert_ok(sps_add_edge(program, __builtin_ctz(preds), node, SPS_NONE));
  }
  for (uint32_t ids = item->hidden; ids; ids &= ids - 1) {
    assert_ok(sps_hide_id(program, node, 0, __builtin_ctz(ids)));
  }
  if (item->continues) {
    assert_ok(sps_mark_node(program, node, SPS_CONTINUES));
  }
}

static void small_blocks_are_decided_rightly(void **state) {
  (void)state;
  int32_t rescued = 0;
  int32_t hopeless = 0;
  for (uint64_t seed = 0; seed < 4000; seed++) {
    sps_program *program = new_program();
    Puzzle puzzle = {.ids = 1 + (int32_t)(seed % MOST_IDS),
                     .dead.arena = arena_create(sps_program_context(program))};
    draw_items(&puzzle, &(Random){seed});
    assert_ok(sps_add_pool(program, "p", (uint32_t)puzzle.ids, NULL));
    for (int32_t node = 0; node < NODES; node++) {
      add_item(program, &puzzle.items[node]);
    }
    bool has_order = can_finish(&puzzle, (State){0, SPS_NONE, {SPS_NONE, SPS_NONE, SPS_NONE}});
    rescued += has_order && sps_check(program) == SPS_ILLEGAL;
    hopeless += !has_order;
    if (sps_schedule(program, NULL) != (has_order ? SPS_OK : SPS_ILLEGAL)) {
      fail_msg("seed %ju:\n%s", (uintmax_t)seed,
               sps_diagnostics_text(sps_program_context(program)));
    }
    discard(program);
  }
  assert_true(rescued > 500 && hopeless > 500);
}

// All signals come first. Between each and its wait is a node that hides one of the two ids.
static void each_of_many_pairs_takes_the_id_that_is_not_hidden(void **state) {
  (void)state;
  static const int32_t counts[] = {3, 5, 2000};
  for (size_t index = 0; index < COUNT_OF(counts); index++) {
    int32_t count = counts[index];
    sps_program *program = program_from("pool p 2\n");
    for (int32_t node = 0; node < 3 * count; node++) {
      static const sps_kind kinds[] = {SPS_SIGNAL, SPS_OPERATION, SPS_WAIT};
      Item item = {.kind = kinds[node / count], .id = SPS_NONE, .signal = node % count};
      item.hidden = item.kind == SPS_OPERATION ? 1U << (node % count % 2) : 0;
      add_item(program, &item);
      assert_ok(node < count ? SPS_OK : sps_add_edge(program, node - count, node, SPS_NONE));
    }
    assert_ok(sps_schedule(program, NULL));
    for (sps_node signal = 0; signal < count; signal++) {
      int64_t id = SPS_NONE;
      assert_ok(sps_get_id(program, signal, &id));
      assert_int_equal(id, 1 - (signal % 2));
    }
    discard(program);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(small_blocks_are_decided_rightly),
      cmocka_unit_test(each_of_many_pairs_takes_the_id_that_is_not_hidden)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
