// A loop that is called legal for all values must not come back to a state that it has been in.
// Small random loops are run here to judge that. An argument sets the count.
#include <stdlib.h>

#include "nvidia/verdict.h"
#include "support/random.h"

enum { REGISTERS = 4, MAX_STATEMENTS = 6, TRIPS = 64, LEAST = -4, MOST = 9 };

typedef enum Kind { ADD, SUB, MIN_S, MIN_U, MAX_S, AND, HALVE_S, HALVE_U, DIVIDE, SELECT } Kind;
typedef enum Order { EQ, NE, LT_S, LE_S, LT_U, LE_U } Order;

// r0 and r1 are parameters, r2 starts as 0, and r3 as 1.
typedef struct Statement {
  Kind kind;
  int to;
  int a;
  int b; // from REGISTERS on, a number
} Statement;

typedef struct Sample {
  Statement statements[MAX_STATEMENTS];
  int count;
  Order order; // the loop goes on while this holds
  int left;
  int right;
  bool tests_first;
} Sample;

static const int32_t NUMBERS[] = {-2, -1, 0, 1, 2, 3};

static int any_source(Random *random) {
  return random_percent(random, 60) ? random_below(random, REGISTERS)
                                    : REGISTERS + random_below(random, COUNT_OF(NUMBERS));
}

// Half are binary searches with a statement or two changed.
static Sample make_sample(Random *random) {
  enum { ONE = REGISTERS + 3 };
  Sample sample = {
      {{ADD, 3, 2, 1}, {DIVIDE, 3, 3, 0}, {SELECT, 1, 1, 3}, {ADD, 3, 3, ONE}, {SELECT, 2, 3, 2}},
      5,
      LT_S,
      2,
      1,
      random_percent(random, 50)};
  bool is_search = random_percent(random, 50);
  sample.count = is_search ? sample.count : 1 + random_below(random, 4);
  for (int i = 0; i < sample.count; i++) {
    Statement *statement = &sample.statements[i];
    int odds = is_search ? 6 : 100;
    statement->kind =
        random_percent(random, odds) ? (Kind)random_below(random, SELECT + 1) : statement->kind;
    statement->to = random_percent(random, odds) ? random_below(random, REGISTERS) : statement->to;
    statement->a = random_percent(random, odds) ? random_below(random, REGISTERS) : statement->a;
    statement->b = random_percent(random, odds) ? any_source(random) : statement->b;
  }
  sample.order = random_percent(random, 50) ? (Order)random_below(random, LE_U + 1) : sample.order;
  if (!is_search) {
    sample.left = any_source(random);
    sample.right = sample.statements[0].to;
  }
  return sample;
}

typedef struct Name {
  char text[16];
} Name;

static Name name_of(int source) {
  Name name;
  (void)snprintf(name.text, sizeof name.text, source < REGISTERS ? "r%d" : "%d",
                 source < REGISTERS ? source : NUMBERS[source - REGISTERS]);
  return name;
}

#define WRITE(...) (length += (size_t)snprintf(text + length, size - length, __VA_ARGS__))

static void write_sample(const Sample *sample, char *text, size_t size) {
  static const char *const KINDS[] = {"add.s32", "sub.s32", "min.s32", "min.u32", "max.s32",
                                      "and.b32", "shr.s32", "shr.u32", "div.s32", "selp.b32"};
  static const char *const ORDERS[] = {"eq.s32", "ne.s32", "lt.s32", "le.s32", "lt.u32", "le.u32"};
  size_t length = 0;
  WRITE(".entry k(.param .u32 m, .param .u32 n, .param .u64 place) .reqntid 1 {\n"
        ".reg .b32 r<4>, x; .reg .b64 g; .reg .pred p, q; ld.param.u64 g, [place];\n"
        "ld.param.u32 r0, [m]; ld.param.u32 r1, [n]; mov.u32 r2, 0; mov.u32 r3, 1; %s\n"
        "TOP: ld.volatile.global.u32 x, [g]; setp.eq.u32 q, x, 0;\n",
        sample->tests_first ? "bra TEST;" : "");
  for (const Statement *one = sample->statements; one < sample->statements + sample->count; one++) {
    bool halves = one->kind >= HALVE_S && one->kind <= DIVIDE;
    WRITE("%s r%d, r%d, %s%s;\n", KINDS[one->kind], one->to, one->a,
          name_of(halves ? REGISTERS + 3 + (one->kind == DIVIDE) : one->b).text,
          one->kind == SELECT ? ", q" : "");
  }
  WRITE("TEST: setp.%s p, %s, %s; @p bra TOP; ret; }", ORDERS[sample->order],
        name_of(sample->left).text, name_of(sample->right).text);
}

static uint32_t read_source(const uint32_t *registers, int source) {
  return source < REGISTERS ? registers[source] : (uint32_t)NUMBERS[source - REGISTERS];
}

static uint32_t calculate(Kind kind, uint32_t a, uint32_t b, bool choice) {
  int32_t x = (int32_t)a;
  int32_t y = (int32_t)b;
  const uint32_t results[] = {a + b,
                              a - b,
                              (uint32_t)MIN(x, y),
                              MIN(a, b),
                              (uint32_t)MAX(x, y),
                              a & b,
                              (uint32_t)(x >> 1),
                              a >> 1,
                              (uint32_t)(x / 2),
                              choice ? a : b};
  return results[kind];
}

static bool goes_on(const Sample *sample, const uint32_t *registers) {
  uint32_t a = read_source(registers, sample->left);
  uint32_t b = read_source(registers, sample->right);
  const bool results[] = {a == b, a != b, (int32_t)a < (int32_t)b, (int32_t)a <= (int32_t)b,
                          a < b,  a <= b};
  return results[sample->order];
}

// The load yields the bits of `choices` in turn, again and again. A run that comes near either end
// of the signed range proves nothing.
static bool repeats_a_state(const Sample *sample, int32_t m, int32_t n, uint32_t choices) {
  uint32_t registers[REGISTERS] = {(uint32_t)m, (uint32_t)n, 0, 1};
  uint32_t halfway[REGISTERS] = {0};
  bool stays = !sample->tests_first || goes_on(sample, registers);
  for (int trip = 0; trip < TRIPS && stays; trip++) {
    if (trip == TRIPS - 12) {
      memcpy(halfway, registers, sizeof halfway);
    }
    for (const Statement *one = sample->statements; one < sample->statements + sample->count;
         one++) {
      registers[one->to] = calculate(one->kind, registers[one->a], read_source(registers, one->b),
                                     choices >> trip % 2 & 1);
      stays &= registers[one->to] + (1U << 29) < 1U << 30;
    }
    stays &= goes_on(sample, registers);
  }
  return stays && memcmp(halfway, registers, sizeof halfway) == 0;
}

static bool can_repeat(const Sample *sample) {
  bool repeats = false;
  for (int32_t m = LEAST; m <= MOST; m++) {
    for (int32_t n = LEAST; n <= MOST; n++) {
      for (uint32_t choices = 0; choices < 4 && !repeats; choices++) {
        repeats = repeats_a_state(sample, m, n, choices);
      }
    }
  }
  return repeats;
}

static void a_legal_loop_repeats_no_state(void **state) {
  int count = *(int *)*state;
  int legal = 0;
  int endless = 0;
  for (int seed = 0; seed < count; seed++) {
    Random random = {(uint64_t)seed};
    Sample sample = make_sample(&random);
    char text[1024];
    write_sample(&sample, text, sizeof text);
    bool is_legal = verdict_on(text, (Setting){"steps", "500"}).status == SPS_OK;
    bool repeats = can_repeat(&sample);
    if (is_legal && repeats) {
      fail_msg("seed %d:\n%s", seed, text);
    }
    legal += is_legal;
    endless += repeats;
  }
  print_message("%d legal, %d endless, of %d\n", legal, endless, count);
  assert_true(legal > count / 5);
  assert_true(endless > count / 5);
}

int main(int argc, char **argv) {
  int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1000;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(a_legal_loop_repeats_no_state, &count)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
