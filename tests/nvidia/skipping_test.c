// A kernel that is legal for an unknown parameter must be legal for each value of it. With the
// value given, nothing is skipped, so running judges what the facts claim. An argument sets the
// count.
#include <stdlib.h>

#include "nvidia/verdict.h"
#include "support/random.h"

enum { MAX_TEXT = 1 << 15, MAX_VALUES = 200, MAX_DEPTH = 3 };

typedef struct Writer {
  Random random;
  char text[MAX_TEXT];
  size_t length;
  int values; // v0 is the thread's number, and v1 the parameter
  int labels;
} Writer;

#define WRITE(writer, ...)                                                                         \
  ((writer)->length +=                                                                             \
   (size_t)snprintf((writer)->text + (writer)->length, MAX_TEXT - (writer)->length, __VA_ARGS__))
#define PICK(writer, list) (list)[random_below(&(writer)->random, COUNT_OF(list))]

static const int NUMBERS[] = {0, 1, 2, 3, 4, 5, 16, 31, 32, 63, 64};

// NOLINTBEGIN(misc-no-recursion): `depth` falls to 0
// Defines a value from the thread's number and the parameter, and returns its number.
static int write_value(Writer *writer, int depth) {
  static const char *const WITH_NUMBER[] = {"shr.u32", "and.b32", "add.u32",
                                            "div.u32", "or.b32",  "mul.lo.u32"};
  static const char *const WITH_VALUE[] = {"add.u32", "and.b32", "xor.b32", "min.u32"};
  if (depth == 0 || writer->values >= MAX_VALUES || random_percent(&writer->random, 35)) {
    return random_below(&writer->random, 2);
  }
  int first = write_value(writer, depth - 1);
  if (random_percent(&writer->random, 70)) {
    const char *name = PICK(writer, WITH_NUMBER);
    int number = PICK(writer, NUMBERS);
    WRITE(writer, "%s v%d, v%d, %d;\n", name, writer->values, first, MAX(number, 1));
  } else {
    int second = write_value(writer, depth - 1);
    WRITE(writer, "%s v%d, v%d, v%d;\n", PICK(writer, WITH_VALUE), writer->values, first, second);
  }
  return writer->values++;
}

static const char *const TESTS[] = {"lt", "lt", "le", "gt", "ge", "ne", "eq"};

static void write_test(Writer *writer, int label) {
  int value = write_value(writer, 2);
  int other = write_value(writer, 2);
  WRITE(writer, "setp.%s.u32 p%d, v%d, ", PICK(writer, TESTS), label, value);
  if (random_percent(&writer->random, 50)) {
    WRITE(writer, "v%d;\n", other);
  } else {
    WRITE(writer, "%d;\n", PICK(writer, NUMBERS));
  }
}

static void write_statements(Writer *writer, int depth);

// The counter starts below its bound, as one that had to wrap round would outrun the steps.
static void write_loop(Writer *writer, int label, int depth) {
  static const int STEPS[] = {0, 1, 2, 32};
  int start = write_value(writer, 1);
  int bound = write_value(writer, 1);
  int step = PICK(writer, STEPS);
  bool by_equality = random_percent(&writer->random, 30);
  WRITE(writer, "and.b32 c%d, v%d, 7; and.b32 b%d, v%d, 7; add.u32 b%d, b%d, 8;\nL%d:\n", label,
        start, label, bound, label, label, label);
  write_statements(writer, MIN(depth, 1));
  WRITE(writer, "add.u32 c%d, c%d, %d; setp.%s.u32 p%d, c%d, b%d; @p%d bra L%d;\n", label, label,
        step, by_equality ? "ne" : "lt", label, label, label, label, label);
}

static void write_statements(Writer *writer, int depth) {
  static const char *const MEETINGS[] = {"shfl.sync.bfly.b32 x, v0, 1, 31, -1;",
                                         "bar.warp.sync -1;", "vote.sync.any.pred q, q, -1;",
                                         "bar.warp.sync 0xffff;"};
  for (int count = 1 + random_below(&writer->random, 2); count > 0; count--) {
    int roll = random_below(&writer->random, depth == 0 ? 50 : 100);
    int label = writer->labels++;
    if (roll < 30) {
      WRITE(writer, "%s\n", MEETINGS[roll == 0 ? 3 : roll % 3]);
    } else if (roll < 50) {
      write_test(writer, label);
      WRITE(writer, "@p%d %s\n", label, roll < 40 ? MEETINGS[roll % 3] : "exit;");
    } else if (roll < 85) {
      write_test(writer, label);
      WRITE(writer, "@p%d bra L%d;\n", label, label);
      write_statements(writer, depth - 1);
      WRITE(writer, "L%d:\n", label);
    } else {
      write_loop(writer, label, depth - 1);
    }
  }
}
// NOLINTEND(misc-no-recursion)

static void write_kernel(Writer *writer) {
  static const char *const BLOCKS[] = {"64", "96", "48, 2"};
  WRITE(writer,
        ".entry k(.param .u32 n) .reqntid %s { .reg .b32 v<256>, c<64>, b<64>, x;\n"
        ".reg .pred p<64>, q; mov.u32 v0, %%tid.x; ld.param.u32 v1, [n];\n",
        PICK(writer, BLOCKS));
  write_statements(writer, MAX_DEPTH);
  WRITE(writer, "%s ret; }", random_percent(&writer->random, 70) ? "barrier.sync 0;" : "");
}

static void what_holds_for_all_values_holds_for_each(void **state) {
  static const char *const VALUES[] = {"n=0", "n=1", "n=2", "n=5", "n=17", "n=32", "n=47", "n=70"};
  static Writer writer;
  int count = *(int *)*state;
  int legal = 0;
  int caught = 0; // undecided, and rightly so
  for (int seed = 0; seed < count; seed++) {
    writer = (Writer){{(uint64_t)seed}, .values = 2};
    write_kernel(&writer);
    sps_status general = verdict_on(writer.text, (Setting){0}).status;
    bool fails = false;
    for (size_t i = 0; i < COUNT_OF(VALUES) && !fails && general != SPS_ILLEGAL; i++) {
      fails = verdict_on(writer.text, (Setting){"param", VALUES[i]}).status != SPS_OK;
      if (fails && general != SPS_UNDECIDED) {
        fail_msg("seed %d, with %s:\n%s", seed, VALUES[i], writer.text);
      }
    }
    legal += general == SPS_OK;
    caught += fails;
  }
  print_message("%d legal, %d undecided that can hang, of %d\n", legal, caught, count);
  assert_true(legal > count / 5);
  assert_true(caught > count / 10);
}

int main(int argc, char **argv) {
  int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 300;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(what_holds_for_all_values_holds_for_each, &count)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
