// Breaks schedules on purpose. The checker must refuse each broken one, unless a simulator that
// shares nothing with it finds the change harmless. The argument, if any, is how many ways to break
// each kernel; one with fewer places to break is broken at all of them.
#include "gfx1250-schedule/random_kernel.h"
#include "gfx1250/harness.h"
#include "gfx1250/simulator.h"
#include "support/random.h"
#include "targets/amd/gfx1250/check/check.h"
#include "targets/amd/gfx1250/schedule/mend.h"

#ifdef SPS_SANITIZE
enum { USUAL_MUTANTS = 60 };
#else
enum { USUAL_MUTANTS = 2000 };
#endif

typedef enum Breakage {
  SWAP_DEPENDENT,
  WEAKEN_WAIT,
  DROP_WAIT,
  DROP_SWITCH,
  CHANGE_SWITCH,
  DROP_GAP,
  CROSS_BARRIER,
  SWAP_ACCESSES,
  SINK_WAIT,
  BREAKAGES
} Breakage;

static const char *const NAMES[BREAKAGES] = {
    "swap dependent neighbours", "weaken a wait",     "drop a wait",
    "drop a bank switch",        "change a bank",     "drop a gap",
    "cross a barrier",           "swap two accesses", "sink a wait"};

// Takes one instruction out, and puts `line`, if any, before instruction `before`.
typedef struct Mutation {
  Breakage breakage;
  int32_t block;
  int32_t removed;
  int32_t before;
  Span line;
} Mutation;

typedef struct Tally {
  int32_t caught;
  int32_t harmless;
  int32_t sampled; // of those caught, shown to the simulator too
  int32_t confirmed;
} Tally;

typedef struct Trial {
  sps_context *context;
  Arena *arena;
  const Listing *original;
  const Listing *result;
  Simulator *simulator;
  VEC(Mutation) mutations;
  Mutation mutation;
  const Listing *mutant;
} Trial;

static int32_t mutants_wanted = USUAL_MUTANTS;
static Tally tallies[BREAKAGES];

static bool depends(const Listing *listing, const Instruction *a, const Instruction *b) {
  for (int32_t pair = 0; pair < a->operand_count * b->operand_count; pair++) {
    const Operand *x = &operands_of(listing, a)[pair / b->operand_count];
    const Operand *y = &operands_of(listing, b)[pair % b->operand_count];
    if (((x->access | y->access) & ACCESS_WRITE) && x->first < y->first + y->count &&
        y->first < x->first + x->count) {
      return true;
    }
  }
  return false;
}

static bool is_partner(const Listing *listing, Breakage breakage, const Instruction *moved,
                       const Instruction *other) {
  switch (breakage) {
  case SWAP_DEPENDENT:
    return depends(listing, moved, other);
  case CROSS_BARRIER:
    return is_barrier(other->kind);
  case SWAP_ACCESSES:
    return (other->flags & TOUCHES_MEMORY) != 0;
  default:
    return other->kind < KIND_WAIT;
  }
}

// Moves an instruction past its nearest partner, under the banks that it had, so that only the
// order is at fault.
static void add_move(Trial *trial, Mutation mutation, int32_t step, int32_t reach) {
  const Listing *listing = trial->result;
  const Block *block = &listing->blocks.items[mutation.block];
  const Instruction *moved = &listing->instructions.items[mutation.removed];
  for (int32_t at = mutation.removed + step;
       reach-- > 0 && at > block->first && at < block->first + block->count - 1; at += step) {
    const Instruction *other = &listing->instructions.items[at];
    if (is_partner(listing, mutation.breakage, moved, other)) {
      mutation.before = at + (step > 0);
      uint8_t banks = listing->instructions.items[mutation.before].banks;
      mutation.line = own_line(moved);
      if ((banks ^ moved->banks) & moved->banks_used) {
        mutation.line = span_of(
            arena_format(trial->arena, "s_set_vgpr_msb %d\n%.*ss_set_vgpr_msb %d\n", moved->banks,
                         (int)mutation.line.length, mutation.line.start, banks));
      }
      VEC_PUSH(trial->arena, &trial->mutations, mutation);
      return;
    }
  }
}

static void add_rewrite(Trial *trial, Mutation mutation, Breakage breakage, int32_t value) {
  const Instruction *instruction = &trial->result->instructions.items[mutation.removed];
  Span name = get_mnemonic(trial->result->mnemonics, instruction->mnemonic)->name;
  mutation.breakage = breakage;
  mutation.line =
      span_of(value < 0 ? "" : arena_format(trial->arena, "%.*s %d\n", SPAN_ARGS(name), value));
  VEC_PUSH(trial->arena, &trial->mutations, mutation);
}

static void weaken(Trial *trial, Mutation mutation, const Instruction *wait) {
  bool is_combined =
      wait->waits[DSCNT] != NO_WAIT && MIN(wait->waits[LOADCNT], wait->waits[STORECNT]) != NO_WAIT;
  const int32_t steps[COUNTER_COUNT] = {
      is_combined ? 256 : 1, is_combined ? 256 : 1, 1, 1, 1, 1, 1, 1 << 12, 1 << 2};
  for (int32_t counter = 0; counter < COUNTER_COUNT && wait->special != OP_WAIT_IDLE; counter++) {
    if (wait->waits[counter] != NO_WAIT) {
      add_rewrite(trial, mutation, WEAKEN_WAIT, wait->value + steps[counter]);
    }
  }
}

static void add_mutations(Trial *trial, int32_t block, int32_t index) {
  const Instruction *instruction = &trial->result->instructions.items[index];
  Mutation here = {.block = block, .removed = index, .before = index};
  if (instruction->kind == KIND_WAIT) {
    add_rewrite(trial, here, DROP_WAIT, SPS_NONE);
    weaken(trial, here, instruction);
    add_move(trial, (Mutation){SINK_WAIT, block, .removed = index}, 1, 8);
  } else if (instruction->kind == KIND_BANKS) {
    add_rewrite(trial, here, DROP_SWITCH, SPS_NONE);
    add_rewrite(trial, here, CHANGE_SWITCH, instruction->value ^ 1 << (index % 8));
  } else if (instruction->kind == KIND_VNOP) {
    add_rewrite(trial, here, DROP_GAP, SPS_NONE);
  }
  for (int32_t step = -1; step <= 1 && instruction->kind < KIND_BRANCH; step += 2) {
    add_move(trial, (Mutation){SWAP_DEPENDENT, block, .removed = index}, step, 64);
    if (instruction->flags & TOUCHES_MEMORY) {
      add_move(trial, (Mutation){CROSS_BARRIER, block, .removed = index}, step, 1000);
      add_move(trial, (Mutation){SWAP_ACCESSES, block, .removed = index}, step, 64);
    }
  }
}

static sps_status read_mutant(void *argument) {
  Trial *trial = argument;
  const Mutation *mutation = &trial->mutation;
  const Instruction *instructions = trial->result->instructions.items;
  Span all = trial->result->text;
  Span removed = own_line(&instructions[mutation->removed]);
  const char *place = own_line(&instructions[mutation->before]).start;
  bool rises = place <= removed.start;
  Text text = {.arena = &trial->context->scratch};
  VEC_RESERVE(text.arena, &text, all.length + mutation->line.length);
  text_add_span(&text, span_between(all.start, rises ? place : removed.start));
  text_add_span(&text, rises ? mutation->line : span_between(span_end(removed), place));
  text_add_span(&text, rises ? span_between(place, removed.start) : mutation->line);
  text_add_span(&text, span_between(rises ? span_end(removed) : place, span_end(all)));
  const Listing *mutant = read_span(text.arena, text_span(&text), trial->original);
  Comparison comparison = {.blame = BLAME_RESULT};
  sps_status status = check_against(trial->context, mutant, trial->original, &comparison);
  Tally *tally = &tallies[mutation->breakage];
  if (status == SPS_OK || tally->caught % 64 == 0) {
    const char *harm = find_harm(text.arena, trial->simulator, mutant, mutation->block);
    if (status == SPS_OK && harm) {
      fail_msg("the checker missed \"%s\" at line %u: %s", NAMES[mutation->breakage],
               instructions[mutation->removed].line, harm);
    }
    tally->sampled += status != SPS_OK;
    tally->confirmed += harm != NULL;
  }
  return status;
}

// Comments and debug data would only make each mutant slower to read.
static Span code_alone(Arena *arena, Span source) {
  const Listing *listing = read_span(arena, source, NULL);
  Text text = {.arena = arena};
  for (const Instruction *at = listing->instructions.items; at <= &VEC_LAST(&listing->instructions);
       at++) {
    Span line = own_line(at);
    const char *data = span_find(line, "\t.section\t.debug");
    if (data) {
      break;
    }
    text_add_span(&text, line);
  }
  return text_span(&text);
}

static Span scheduled(sps_context *context, Arena *arena, Span input) {
  Job job = {context,
             arena,
             {"test.s", input},
             .effort = SPS_NORMAL,
             .output = {.arena = arena},
             .summary = {.arena = arena}};
  must(context, GFX1250_LANGUAGE.schedule(&job));
  assert_null(strstr(sps_diagnostics_text(context), "unproved-schedule"));
  return text_span(&job.output);
}

// The simulator excuses all that the original has, and the checker only its warnings.
static const Listing *without_errors(sps_context *context, Arena *arena, Span input) {
  for (;;) {
    const Listing *listing = read_span(arena, input, NULL);
    Comparison comparison = {.blame = BLAME_RESULT, .lists_errors = true};
    if (check_against(context, listing, listing, &comparison) == SPS_OK) {
      sps_drop_diagnostics(context, 0);
      return listing;
    }
    Text mended = {.arena = arena};
    assert_true(mend_listing(arena, listing, &comparison.errors, &mended).places > 0);
    input = text_span(&mended);
  }
}

// Rare kinds of breakage all get their turn: each kind in turn gives one more, at random.
static void choose_mutations(Trial *trial, int32_t count) {
  Random random = {1};
  Mutation *all = trial->mutations.items;
  for (int32_t chosen = 0; chosen < count; chosen++) {
    int32_t left = trial->mutations.count - chosen;
    int32_t at = random_below(&random, left);
    for (int32_t tries = 0;
         tries < left && (int32_t)all[chosen + at].breakage != chosen % BREAKAGES; tries++) {
      at = (at + 1) % left;
    }
    Mutation mutation = all[chosen + at];
    all[chosen + at] = all[chosen];
    all[chosen] = mutation;
  }
}

static int32_t break_schedule(sps_context *context, Span input, int32_t wanted) {
  Arena *arena = arena_create(context);
  Trial trial = {context, arena, .original = without_errors(context, arena, input)};
  trial.result = read_span(arena, scheduled(context, arena, trial.original->text), trial.original);
  trial.simulator = create_simulator(arena, trial.original);
  for (int32_t number = 0; number < trial.result->blocks.count; number++) {
    const Block *block = &trial.result->blocks.items[number];
    for (int32_t index = block->first;
         block->function != SPS_NONE && index < block->first + block->count; index++) {
      add_mutations(&trial, number, index);
    }
    ArenaMark mark = arena_mark(&context->scratch);
    const char *harm = find_harm(&context->scratch, trial.simulator, trial.result, number);
    if (harm) {
      fail_msg("the schedule itself is wrong: %s", harm);
    }
    arena_release(&context->scratch, mark);
  }
  int32_t count = MIN(wanted, trial.mutations.count);
  choose_mutations(&trial, count);
  for (int32_t index = 0; index < count; index++) {
    trial.mutation = trial.mutations.items[index];
    Tally *tally = &tallies[trial.mutation.breakage];
    *(protect(context, read_mutant, &trial) == SPS_OK ? &tally->harmless : &tally->caught) += 1;
    sps_drop_diagnostics(context, 0);
  }
  arena_dispose(arena);
  return count;
}

// A simulator that saw no harm anywhere would excuse every miss, so it must agree with most
// catches.
static void settle_tallies(void) {
  for (int32_t breakage = 0; breakage < BREAKAGES; breakage++) {
    const Tally *tally = &tallies[breakage];
    print_message("%-26s %6d caught (the simulator saw harm in %d of %d), %5d harmless\n",
                  NAMES[breakage], tally->caught, tally->confirmed, tally->sampled,
                  tally->harmless);
    assert_true(tally->caught > 0);
    assert_true(tally->sampled < 10 || 2 * tally->confirmed > tally->sampled);
  }
  memset(tallies, 0, sizeof tallies);
}

TEST(broken_schedules_of_our_kernels_are_caught) {
  Arena *arena = arena_create(context);
  Span nested = load_file(arena, SOURCE_DIR "/docs/examples/nested_barriers.s");
  break_schedule(context, scheduled(context, arena, nested), mutants_wanted);
  for (uint64_t seed = 0; seed < 100; seed++) {
    Text text = {.arena = arena};
    add_random_kernel(&text, seed, 80);
    break_schedule(context, text_span(&text), mutants_wanted / 8);
  }
  settle_tallies();
}

static void break_kernel(sps_context *context, const char *name, Span text) {
  print_message("%s\n", name);
  Arena *arena = arena_create(context);
  print_message("  %d mutants\n", break_schedule(context, code_alone(arena, text), mutants_wanted));
  arena_dispose(arena);
}

TEST(broken_schedules_of_the_corpus_are_caught) {
  for_each_corpus_file(context, "*.s", break_kernel);
  settle_tallies();
}

int main(int count, char **arguments) {
  mutants_wanted = count > 1 ? (int32_t)strtol(arguments[1], NULL, 10) : mutants_wanted;
  const struct CMUnitTest tests[] = {cmocka_unit_test(broken_schedules_of_our_kernels_are_caught),
                                     cmocka_unit_test(broken_schedules_of_the_corpus_are_caught)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
