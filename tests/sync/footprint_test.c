// The inserter and the checker both read the pieces that byte ranges are cut into, so a fault in
// the cutting would mislead both. Here it is compared with marking every byte.
#include "core/protected.h"
#include "graph/footprint.h"
#include "support/random.h"

enum { SPACES = 3, BYTES = 20, TOKENS = 14, NODES = 12, MOST_ACCESSES = 4, PROGRAMS = 500 };

// The last of each space stands for its bytes that no range can name.
typedef struct Bytes {
  bool at[SPACES][BYTES + 1];
} Bytes;

typedef struct Sample {
  sps_program *program;
  Bytes tokens[TOKENS];
  Bytes lists[2 * NODES]; // each node's reads, then its writes
} Sample;

static void add_tokens(Sample *sample, Random *random, uint64_t base) {
  for (sps_token token = 0; token < TOKENS; token++) {
    bool is_space = token < SPACES;
    int32_t space = is_space ? token : random_below(random, SPACES);
    int32_t first = is_space ? 0 : random_below(random, BYTES);
    int32_t end = is_space ? BYTES + 1 : first + 1 + random_below(random, BYTES - first);
    assert_ok(is_space
                  ? sps_add_token(sample->program, NULL, NULL)
                  : sps_add_range(sample->program, NULL, space, base + first, base + end, NULL));
    for (int32_t byte = first; byte < end; byte++) {
      sample->tokens[token].at[space][byte] = true;
    }
  }
}

static uint32_t choose_list(const Sample *sample, Random *random, sps_token *list, Bytes *bytes) {
  int32_t count = random_below(random, MOST_ACCESSES);
  for (int32_t i = 0; i < count; i++) {
    list[i] = random_below(random, TOKENS);
    for (int32_t space = 0; space < SPACES; space++) {
      for (int32_t byte = 0; byte <= BYTES; byte++) {
        bytes->at[space][byte] |= sample->tokens[list[i]].at[space][byte];
      }
    }
  }
  return (uint32_t)count;
}

static void add_nodes(Sample *sample, Random *random) {
  for (int32_t list = 0; list < 2 * NODES; list += 2) {
    sps_token reads[MOST_ACCESSES];
    sps_token writes[MOST_ACCESSES];
    sps_node_info info;
    sps_node_init(&info);
    info.reads = reads;
    info.read_count = choose_list(sample, random, reads, &sample->lists[list]);
    info.writes = writes;
    info.write_count = choose_list(sample, random, writes, &sample->lists[list + 1]);
    assert_ok(sps_add_node(sample->program, &info, NULL));
  }
}

static bool share_a_byte(const Bytes *a, const Bytes *b) {
  bool shared = false;
  for (int32_t space = 0; space < SPACES; space++) {
    for (int32_t byte = 0; byte <= BYTES; byte++) {
      shared |= a->at[space][byte] && b->at[space][byte];
    }
  }
  return shared;
}

static uint64_t pieces_of(const Footprints *footprints, int32_t list) {
  const Node *node = &footprints->nodes[list / 2];
  int32_t end = list % 2 ? node->end_access : node->first_write;
  uint64_t pieces = 0;
  for (int32_t at = list % 2 ? node->first_write : node->first_read; at < end; at++) {
    assert_in_range(footprints->pieces[at], 0, MIN(footprints->piece_count, 64) - 1);
    pieces |= (uint64_t)1 << footprints->pieces[at];
  }
  return pieces;
}

// A write hides earlier accesses of its pieces, so it must have all the bytes of each.
static bool has_all_bytes(const Bytes *whole, const Bytes *part) {
  bool all = true;
  for (int32_t space = 0; space < SPACES; space++) {
    for (int32_t byte = 0; byte <= BYTES; byte++) {
      all &= whole->at[space][byte] || !part->at[space][byte];
    }
  }
  return all;
}

TEST(pieces_meet_and_cover_as_bytes_do) {
  static const uint64_t bases[] = {0, UINT32_MAX - 8, INT64_MAX - 8, UINT64_MAX - BYTES};
  for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
    Random random = {seed};
    Sample sample = {0};
    assert_ok(sps_program_create(context, &sample.program));
    add_tokens(&sample, &random, bases[seed % COUNT_OF(bases)]);
    add_nodes(&sample, &random);
    Footprints footprints = find_footprints(sample.program);
    for (int32_t a = 0; a < 2 * NODES; a++) {
      for (int32_t b = 0; b < 2 * NODES; b++) {
        uint64_t shared = pieces_of(&footprints, a) & pieces_of(&footprints, b);
        assert_int_equal(shared != 0, share_a_byte(&sample.lists[a], &sample.lists[b]));
        assert_int_equal(shared == pieces_of(&footprints, b),
                         has_all_bytes(&sample.lists[a], &sample.lists[b]));
      }
    }
    sps_program_destroy(sample.program);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(pieces_meet_and_cover_as_bytes_do)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
