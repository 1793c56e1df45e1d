// Parties in .sps, and how a target adds its own operations between them.
//
// The whole text is read first. Each party's loops are then unrolled into a script, and each copy
// of the party is lowered from that.
#ifndef SPS_TEXT_PARTIES_H
#define SPS_TEXT_PARTIES_H

#include "text/parties_events.h"
#include "text/reader.h"

// A target's dialect and the one that all targets have.
enum { OWN_DIALECT, COMMON_DIALECT, DIALECTS };

typedef struct Operation {
  Site site;
  const void *detail; // the dialect's
  sps_block block;
  int32_t dialect;
} Operation;

// One copy of a party.
typedef struct Member {
  sps_party party;
  int32_t statement; // which `party` line, counted from 0
  int32_t copy;
  const char *name;
  Site site;
  const Operation *operations; // of the whole text
  IntVec script;               // into `operations`, in the order in which they run
  bool is_whole;               // it has no fork, and no operation after which nothing is known
  const Site *fork;            // where the script ends because the way on is not known, or NULL
  IntVec beyond;               // into `operations`: those that some path from the fork meets
} Member;

// `state` is what `create` made. `declare`, `read_party`, `name_copy` and `judge_alone` may be
// NULL.
typedef struct Dialect {
  const char *const *prefixes; // of its operations, which no ordinary one in a party may have
  void *(*create)(Reader *reader, Lowering *lowering);
  bool (*declare)(Reader *reader, void *state); // false if the statement is not its own
  // Takes its keys from a `party` line, and returns the number of copies.
  int32_t (*read_party)(Reader *reader, void *state, int32_t copies);
  // Tells the copies apart by where they run, so that `party` lines may share a name.
  const char *(*name_copy)(void *state, const char *name, int32_t statement, int32_t copy);
  // Takes the operation's keys; NULL if it is not the dialect's.
  const void *(*read_operation)(Reader *reader, void *state, const sps_node_info *info);
  void (*prepare)(void *state, const Member *members, int32_t count);
  void (*lower)(void *state, const Member *member, int32_t step);
  // Reports the faults that an operation beyond a fork has on any path. True if it can neither
  // block nor affect another party, whenever it runs.
  bool (*judge_alone)(void *state, const Member *member, const Operation *operation);
  void (*finish)(void *state);
} Dialect;

extern const Dialect COMMON_OPERATIONS;
bool is_not_known(const Operation *operation);

static inline const Operation *operation_at(const Member *member, int32_t step) {
  return &member->operations[member->script.items[step]];
}

// Which of `choices`, a list that ends in NULL, the key's value is; `absent` if there is no key,
// unless that is SPS_NONE.
int32_t take_choice(Reader *reader, const char *key, const char *const *choices, int32_t absent);
bool take_yes(Reader *reader, const char *key);
int64_t need_number(Reader *reader, const char *key, int64_t least, int64_t most);

// The place of `name` in a list that ends in NULL, or SPS_NONE.
int32_t find_name(const char *const *names, Span name);

// For lib/text/parties*.c alone.

// `repeat` and its `end`, around operations `first` up to `end`.
typedef struct Loop {
  int32_t first;
  int32_t end;
  int32_t outer; // the loop around it, or SPS_NONE
  int64_t times;
  sps_block block;
  sps_place place;
} Loop;

typedef struct PartyText {
  const char *name;
  Site site;
  int32_t copies;
  sps_block block;
  int32_t first_operation;
  int32_t first_loop;
} PartyText;

typedef struct PartiesReader {
  Lowering lowering;
  const Dialect *dialects[DIALECTS]; // the first may be NULL
  void *states[DIALECTS];
  VEC(PartyText) parties;
  VEC(Operation) operations;
  VEC(Loop) loops;
  int32_t open_loop;
  int32_t member_count;
  int32_t own_blocks; // of the last party, made by its `party`, `repeat` and `end` lines
  sps_block last_own_block;
  Operation pending;
  Table labels; // by the file and the operation of an at= key
  VEC(Site) label_sites;
  int64_t steps_left;
} PartiesReader;

// Fills in the script, the fork and what lies beyond it.
void write_script(PartiesReader *parties, int32_t statement, Member *member);

#endif
