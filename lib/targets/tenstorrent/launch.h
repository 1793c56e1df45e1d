// A launch on a Tenstorrent chip, as it is read from .sps and lowered to events.
#ifndef SPS_TARGETS_TENSTORRENT_LAUNCH_H
#define SPS_TARGETS_TENSTORRENT_LAUNCH_H

#include "targets/tenstorrent/chip.h"
#include "text/parties.h"

enum {
  TT_BUFFERS = 64,
  FIRST_ADDRESS = 256 // a semaphore's number is an id below this, and an address from here on
};

typedef enum CallCode {
  NOC_READ,
  NOC_WRITE,
  NOC_WRITE_MULTICAST,
  SEMAPHORE_SET_REMOTE,
  SEMAPHORE_SET_MULTICAST,
  SEMAPHORE_INC,
  SEMAPHORE_INC_MULTICAST,

  NOC_READ_BARRIER,
  NOC_WRITES_FLUSHED,
  NOC_WRITE_BARRIER,
  NOC_POSTED_WRITES_FLUSHED,
  NOC_ATOMIC_BARRIER,
  NOC_FULL_BARRIER,

  SEMAPHORE_SET,
  SEMAPHORE_WAIT,
  SEMAPHORE_WAIT_MIN,

  CB_RESERVE_BACK,
  CB_PUSH_BACK,
  CB_WAIT_FRONT,
  CB_POP_FRONT
} CallCode;

// One call of the dataflow API.
typedef struct Call {
  CallCode code;
  int32_t noc;
  Point start; // as written; a unicast has only this
  Point end;
  int64_t dests;
  int32_t packets;
  int32_t semaphore; // these two count the semaphores in the order in which the text names them
  int32_t source;    // SPS_NONE if `value` is sent
  int32_t buffer;
  int32_t trid;  // SPS_NONE if it has none
  int32_t vc;    // SPS_NONE for the call's usual virtual channel
  int64_t value; // or pages
  bool loopback;
  bool linked;
  bool posted;
} Call;

static inline bool is_request(const Call *call) { return call->code <= SEMAPHORE_INC_MULTICAST; }

static inline bool is_multicast(const Call *call) {
  return call->code == NOC_WRITE_MULTICAST || call->code == SEMAPHORE_SET_MULTICAST ||
         call->code == SEMAPHORE_INC_MULTICAST;
}

static inline bool same_corners(const Call *a, const Call *b) {
  return memcmp(&a->start, &b->start, sizeof(Point)) == 0 &&
         memcmp(&a->end, &b->end, sizeof(Point)) == 0;
}

static inline bool is_atomic(const Call *call) {
  return call->code == SEMAPHORE_INC || call->code == SEMAPHORE_INC_MULTICAST;
}

// The last of a run of packets that take effect in order.
typedef struct Route {
  const Call *call; // NULL if there is none
  sps_party party;
  sps_event last;
} Route;

// A semaphore on one core.
typedef struct Cell {
  sps_object counter;
  bool is_written;
  sps_party known_by; // the party that `known` is right for, or SPS_NONE
  int64_t known;      // what that party last stored or waited for
  int32_t next_stop;  // that party's step which next sets it or flushes, if found yet
  int64_t highest_stored;
  int64_t total_added;
  Route writes;
} Cell;

typedef struct Semaphore {
  int64_t id;
  int64_t initial;
} Semaphore;

// One end of a circular buffer.
typedef struct BufferEnd {
  sps_party owner; // the party that pushes, or pops; SPS_NONE if none does
  sps_object counter;
  int64_t pages;
} BufferEnd;

typedef struct Buffer {
  int64_t capacity; // 0 if the core lacks it
  bool assumes_peer;
  BufferEnd back;
  BufferEnd front;
} Buffer;

// A `buffer` line, which is placed once the chip is known.
typedef struct BufferText {
  int32_t id;
  Buffer buffer;
  bool everywhere;
  Point first;
  Point last;
  sps_place place;
} BufferText;

typedef struct Placement {
  int32_t *tiles; // by copy
  int32_t noc;
} Placement;

// The kinds of request that the hardware counts apart.
typedef enum Traffic { READS, WRITES, POSTED_WRITES, ATOMICS, TRAFFICS } Traffic;

enum { TT_TRIDS = 16, NO_TRID = TT_TRIDS };

// What the party that is being lowered has done on one NoC.
typedef struct Interface {
  sps_queue landing[TRAFFICS];
  sps_queue sending[TRAFFICS];
  uint32_t expected[TRAFFICS]; // by the software
  uint32_t answered[TRAFFICS]; // by the hardware, in the end
  bool hangs;                  // an earlier barrier never passes
  const Site *outstanding[TRAFFICS][TT_TRIDS + 1];
  const Operation *linked;
  Route atomics[2][TT_MAX_TILES]; // unicast, multicast
} Interface;

// Who uses one kind of traffic on one NoC of a core.
typedef struct Sharing {
  const Member *issuers[2];
} Sharing;

typedef struct Launch {
  Lowering *lowering;
  Chip chip;
  bool has_chip_line;
  bool dynamic_noc;
  VEC(Placement) placements; // by `party` line
  Table semaphore_numbers;
  VEC(Semaphore) semaphores;
  Table cell_numbers; // by semaphore and tile
  VEC(Cell) cells;
  VEC(BufferText) buffer_lines;
  Buffer *buffers[TT_BUFFERS]; // by id, then by tile; NULL if no core has it
  Sharing sharing[TT_MAX_TILES][TT_NOCS][TRAFFICS];

  const Member *member; // the one that is being lowered
  int32_t step;
  int32_t tile;
  Interface interfaces[TT_NOCS];
} Launch;

extern const Dialect WORMHOLE_DIALECT;
extern const Dialect BLACKHOLE_DIALECT;

static inline int32_t tile_of(const Launch *launch, const Member *member) {
  return launch->placements.items[member->statement].tiles[member->copy];
}

// "1,2", as on NoC 0.
const char *tile_title(const Launch *launch, int32_t tile);

// The live workers from `first` to `last`. Rejects corners that are off the chip, or no workers.
int32_t list_cores(const Launch *launch, Point first, Point last, sps_place place,
                   int32_t tiles[TT_MAX_TILES]);

// The tiles that take a request that names some, and how many there are.
int32_t list_receivers(const Launch *launch, const Call *call, int32_t sender,
                       int32_t tiles[TT_MAX_TILES]);
Rectangle rectangle_of(const Launch *launch, const Call *call);

// Each part has a survey, which sees all calls before any is lowered.
void survey_noc(Launch *launch, const Member *member, const Call *call);
void begin_noc(Launch *launch);
void lower_request(Launch *launch, const Operation *operation);
void lower_noc_barrier(Launch *launch, const Operation *operation);
bool judge_noc_alone(Launch *launch, const Operation *operation);
void end_noc(Launch *launch);
sps_queue queue_for(Launch *launch, sps_queue *queue);
Traffic traffic_of(const Call *call);

// Returns how many semaphores the call updates.
int32_t survey_semaphores(Launch *launch, const Member *member, const Call *call);
void lower_local_semaphore(Launch *launch, const Operation *operation);
void lower_remote_semaphore(Launch *launch, const Operation *operation);

void place_buffers(Launch *launch);
void survey_buffers(Launch *launch, const Member *member, const Call *call);
void lower_buffer(Launch *launch, const Operation *operation);

#endif
