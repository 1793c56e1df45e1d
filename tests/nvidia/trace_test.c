// The address decoder, the store that groups warps, and the layout of .tracez.
#include "core/protected.h"
#include "support/random.h"
#include "targets/nvidia/barriers/events.h"
#include "targets/nvidia/trace/store.h"
#include "targets/nvidia/trace/writer.h"

static void write_addresses(Text *line, Random *random, int format, uint32_t mask,
                            uint32_t addresses[32]) {
  int32_t stride = (random_below(random, 9) - 4) * (1 << 24);
  uint32_t address = (uint32_t)random_bits(random);
  if (format != 0) {
    text_format(line, format == 1 ? " 0x7f01%08x %d" : " 0x7f01%08x", address, stride);
  }
  FOR_EACH_BIT(lane, mask) {
    int32_t step = format == 1 ? stride : random_below(random, 1 << 27) - (1 << 26);
    bool is_first = lane == (uint32_t)__builtin_ctz(mask);
    addresses[lane] = address += is_first ? 0 : (uint32_t)step;
    if (format == 0) {
      text_format(line, " 0x%x", address);
    } else if (format == 2 && !is_first) {
      text_format(line, " %d", step);
    }
  }
}

TEST(every_lane_gets_its_address) {
  Random random = {8};
  for (int round = 0; round < 3000; round++) {
    uint64_t bits = random_bits(&random);
    uint32_t mask = (uint32_t)(bits & (bits >> 32)) >> random_below(&random, 32) << (round % 7);
    uint32_t addresses[32];
    Text line = {.arena = &context->scratch};
    text_format(&line, "0110 %08x 0 SYNCS.ARRIVE.TRANS64.A1T0 1 R2 4 %d", mask, round % 3);
    write_addresses(&line, &random, round % 3, mask, addresses);
    text_add(&line, " 7 0 NoVal \n");
    Sass sass;
    parse_sass(&(Syntax){context, .version = 6}, (Span){line.items, line.count - 1U}, &sass);
    assert_int_equal(sass.addressed, mask);
    assert_int_equal(sass.immediates[0], 7);
    FOR_EACH_BIT(lane, mask) { assert_int_equal(sass.addresses[lane], addresses[lane]); }
  }
}

enum { KEYS = 300, SMALL_POOL = 1 << 17 };

static void hash_bytes(void *hash, Span bytes) {
  for (size_t i = 0; i < bytes.length; i++) {
    *(uint64_t *)hash = (*(uint64_t *)hash * 1000003) + (uint8_t)bytes.start[i];
  }
}

static bool keeps_even_tags(void *user, int32_t tag) {
  (void)user;
  return tag % 2 == 0;
}

static sps_status group_random_items(sps_context *context, int count) {
  Random random = {3};
  uint64_t hashes[KEYS] = {0};
  uint64_t kept[KEYS] = {0};
  char bytes[4000];
  for (size_t i = 0; i < sizeof bytes; i++) {
    bytes[i] = (char)random_bits(&random);
  }
  Store *store = store_create(&context->scratch, SMALL_POOL);
  for (int i = 0; i < count; i++) {
    int32_t key = i < KEYS ? i : random_below(&random, 1 + random_below(&random, KEYS));
    Span item = {bytes + random_below(&random, 999), random_below(&random, i % 50 ? 130 : 3000)};
    int32_t tag = random_percent(&random, 30) ? i : SPS_NONE;
    store_add(store, (uint64_t)key << 30, &(Cta){.rank = key}, item, tag);
    if (tag == SPS_NONE || tag % 2 == 0) {
      hash_bytes(&hashes[key], item);
      hash_bytes(&hashes[key], span_of("\n"));
      kept[key]++;
    }
  }
  StoredWarp warp;
  for (int key = 0; key < KEYS; key++) {
    uint64_t hash = 0;
    assert_true(store_next(store, &warp, ""));
    assert_int_equal(warp.cta.rank, key);
    assert_int_equal(warp.item_count -
                         store_read(store, &(Filter){keeps_even_tags, hash_bytes, &hash}),
                     kept[key]);
    assert_int_equal(hash, hashes[key]);
  }
  assert_false(store_next(store, &warp, ""));
  store_close(store);
  return SPS_OK;
}

static sps_status group_few(void *context) { return group_random_items(context, 2000); }
static sps_status group_many(void *context) { return group_random_items(context, 20000); }

static void the_store_keeps_each_order_in_fixed_memory(void **state) {
  (void)state;
  int64_t few = run_protected(group_few);
  assert_true(run_protected(group_many) < few + (few / 8));
}

static uint32_t next_word(FILE *file) {
  uint32_t word = 0;
  assert_int_equal(fread(&word, sizeof word, 1, file), 1);
  return word;
}

static void expect_words(FILE *file, const uint32_t *words, size_t count) {
  for (size_t i = 0; i < count; i++) {
    assert_int_equal(next_word(file), words[i]);
  }
}

static const char PLAIN_LINE[] = "0010 ffffffff 0 NOP 0 0 0 0 NoVal \n";

static void write_one_warp(Writer *writer) {
  TRACEZ_STEPS.begin(writer);
  TRACEZ_STEPS.begin_cta(writer, &(Cta){{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, 10});
  TRACEZ_STEPS.begin_warp(writer, 0, 4100);
  for (int line = 0; line < 4100; line++) {
    const char *text = line == 2040 ? "0000 ffffffff 0 REPLAY_START 0 0 0 0\n" : PLAIN_LINE;
    TRACEZ_STEPS.add_lines(writer,
                           span_of(line == 2059 ? "0000 ffffffff 0 REPLAY_END 0 0 0 0\n" : text));
  }
  TRACEZ_STEPS.end_warp(writer);
  TRACEZ_STEPS.end(writer);
  writer_close(writer);
}

// Read as the simulator reads it, with none of our own reader.
TEST(no_chunk_ends_in_a_replay_region) {
  Reader trace = {.header = {.arena = &context->scratch}, .warp_count = 1};
  text_add(&trace.header, "-a\n");
  const char *name = NULL;
  FILE *file = open_temporary(&context->scratch, &name);
  write_one_warp(&(Writer){context, &trace, file, .pending = {.arena = &context->scratch},
                           .packed = {.arena = &context->scratch}});
  assert_int_equal(fseek(file, -8, SEEK_END), 0);
  assert_int_equal(fseek(file, next_word(file), SEEK_SET), 0);
  const uint32_t index[] = {1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 1, 4100, 2, 12, 0, 2060, 2040};
  expect_words(file, index, COUNT_OF(index));
  assert_int_equal(fseek(file, 4, SEEK_SET), 0);
  expect_words(file, (const uint32_t[]){0, 2048, 4100, 2}, 4);
  assert_int_equal(fseek(file, next_word(file), SEEK_CUR), 0);
  char packed[1024];
  size_t size = next_word(file);
  assert_true(size < sizeof packed && fread(packed, 1, size, file) == size);
  size_t length = (2040 * strlen(PLAIN_LINE)) - 1;
  char *text = NEW_ARRAY(&context->scratch, char, length);
  assert_int_equal(ZSTD_getFrameContentSize(packed, size), length);
  assert_int_equal(ZSTD_decompress(text, length, packed, size), length);
  assert_memory_equal(text, PLAIN_LINE, strlen(PLAIN_LINE));
  assert_int_equal(fclose(file), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_lane_gets_its_address),
                                     cmocka_unit_test(the_store_keeps_each_order_in_fixed_memory),
                                     cmocka_unit_test(no_chunk_ends_in_a_replay_region)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
