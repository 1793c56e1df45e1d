// Each kind of hang that is not a barrier's count, beside the kernels that only look like it.
#include "nvidia/verdict.h"

typedef struct Case {
  const char *directives;
  const char *code;
  const char *rule; // of the error or the warning; empty for none
  sps_status status;
} Case;

// In `code`, t is the thread's number, n a parameter and g a pointer. Thread 0 has `first` set, and
// warp 0 `warp0`. `heap` is dynamic, so that mbarriers and data share one variable.
static void expect_all(const Case *cases, size_t count, Setting setting) {
  for (const Case *one = cases; one < cases + count; one++) {
    char text[2048];
    (void)snprintf(text, sizeof text,
                   ".version 9.0\n.target sm_103a\n.address_size 64\n"
                   ".extern .shared .align 16 .b8 heap[];\n"
                   ".entry k(.param .u32 count, .param .u64 place) %s {\n"
                   ".reg .b32 t, n, i, j, x; .reg .b64 g, d; .reg .pred first, warp0, p, q;\n"
                   ".shared .align 8 .b64 a, b; .shared .align 16 .b8 tile[64];\n"
                   "mov.u32 t, %%tid.x; ld.param.u32 n, [count]; ld.param.u64 g, [place];\n"
                   "setp.eq.u32 first, t, 0; setp.lt.u32 warp0, t, 32;\n%s\nret; }",
                   one->directives, one->code);
    Verdict verdict = verdict_on(text, setting);
    if (verdict.status != one->status || strcmp(verdict.rule, one->rule) != 0) {
      fail_msg("status %d [%s] for\n%s", verdict.status, verdict.rule, text);
    }
  }
}

#define EXPECT_ALL(cases) expect_all(cases, COUNT_OF(cases), (Setting){0})
#define LEGAL "", SPS_OK
#define HANGS "hang", SPS_ILLEGAL
#define UNKNOWN "unknown-value", SPS_UNDECIDED
#define DIVERGES "divergent-barrier", SPS_ILLEGAL
#define DEAD "barrier-not-initialised", SPS_ILLEGAL
#define TWO_WARPS ".reqntid 64"

#define INC(count) "setmaxnreg.inc.sync.aligned.u32 " #count ";"
#define DEC(count) "setmaxnreg.dec.sync.aligned.u32 " #count ";"
#define ROLES(loader, others) "setp.lt.u32 p, t, 128; @p bra LOAD;" others "ret; LOAD:" loader
#define MEET "bar.sync 0;"
#define TRADE(less, more) ROLES(DEC(less) MEET, INC(more) MEET)

static void registers_come_from_one_pool(void **state) {
  (void)state;
  static const Case CASES[] = {
      {".reqntid 384 .maxnreg 168", TRADE(24, 240), LEGAL},
      {".reqntid 384 .maxnreg 168", TRADE(32, 240), HANGS},
      {".reqntid 384 .maxnreg 162", TRADE(24, 240), LEGAL},
      {".reqntid 384 .maxnreg 160", TRADE(24, 240), HANGS},
      {".reqntid 384 .minnctapersm 1", TRADE(40, 232), LEGAL},
      {".reqntid 384", TRADE(48, 232), HANGS},
      {".reqntid 256 .minnctapersm 2", TRADE(24, 232), LEGAL},
      {".reqntid 256 .minnctapersm 2", TRADE(24, 240), HANGS},
      {".reqntid 384 .minnctapersm 2 .maxnreg 168", TRADE(24, 112), HANGS},
      {".reqntid 640 .minnctapersm 1", TRADE(32, 112), LEGAL},
      {".reqntid 640 .minnctapersm 1", TRADE(40, 112), HANGS},
      // ptxas starts the kernel with all that it ever asks for, if that fits.
      {".reqntid 256 .minnctapersm 1", ROLES("", INC(232)), LEGAL},
      // The registers are given up too late, or never.
      {".reqntid 384 .maxnreg 168", ROLES(MEET DEC(24), INC(240) MEET), HANGS},
      {".reqntid 384 .maxnreg 168", ROLES("", INC(176)), HANGS},
      // They are handed back and forth.
      {".reqntid 384 .maxnreg 168", ROLES(DEC(24) MEET INC(232) MEET, INC(240) MEET DEC(136) MEET),
       LEGAL},
      {".reqntid 384 .maxnreg 168", ROLES(DEC(24) MEET INC(232) MEET, INC(240) MEET DEC(144) MEET),
       HANGS},
      {".reqntid 384 .maxnreg 168", TRADE(176, 232), "bad-setmaxnreg", SPS_ILLEGAL},
      {".reqntid 384 .maxnreg 168", ROLES("@warp0 " DEC(24), INC(176)), "bad-setmaxnreg",
       SPS_ILLEGAL},
      {".reqntid 384 .maxnreg 168", ROLES("@first " DEC(24) MEET, INC(176) MEET), DIVERGES},
      {".reqntid 384 .maxnreg 168", "setp.eq.u32 q, n, 0;" ROLES("@q " DEC(24), INC(176)),
       UNKNOWN}};
  static const Case UNBOUNDED[] = {{"", TRADE(24, 240), UNKNOWN}};
  static const Case GIVEN[] = {{".reqntid 384", TRADE(24, 240), HANGS}};
  EXPECT_ALL(CASES);
  expect_all(UNBOUNDED, 1, (Setting){"block", "384"});
  expect_all(GIVEN, 1, (Setting){"registers", "128"});
}

#define ALLOC(group, columns)                                                                      \
  "tcgen05.alloc.cta_group::" #group ".sync.aligned.shared::cta.b32 [tile], " #columns ";"
#define FREE(group, columns)                                                                       \
  "tcgen05.dealloc.cta_group::" #group ".sync.aligned.b32 x, " #columns ";"
#define GIVE_UP "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;"
#define MISUSED "bad-tensor-memory", SPS_ILLEGAL
#define PAIR ".reqntid 32 .reqnctapercluster 2"
#define ODD "mov.u32 i, %cluster_ctarank; setp.eq.u32 p, i, 1;"
#define CLUSTER "barrier.cluster.arrive; barrier.cluster.wait;"

static void tensor_memory_has_512_columns(void **state) {
  (void)state;
  static const Case CASES[] = {
      {".reqntid 32", ALLOC(1, 256) ALLOC(1, 256) GIVE_UP FREE(1, 256) FREE(1, 256), LEGAL},
      {".reqntid 32", ALLOC(1, 512) FREE(1, 512) ALLOC(1, 512) FREE(1, 512), LEGAL},
      {".reqntid 128", ALLOC(1, 128) MEET FREE(1, 128), LEGAL},
      {".reqntid 128", ALLOC(1, 256) MEET FREE(1, 256), HANGS},
      {".reqntid 128", ALLOC(1, 512) FREE(1, 512), LEGAL},
      {TWO_WARPS, "@warp0 " ALLOC(1, 64) MEET "@!warp0 " FREE(1, 64), LEGAL},
      {".reqntid 32", ALLOC(1, 64), MISUSED},
      {".reqntid 32", FREE(1, 512) ALLOC(1, 512) ALLOC(1, 512) FREE(1, 512), MISUSED},
      {TWO_WARPS, "@warp0 " ALLOC(1, 64) MEET FREE(1, 64), MISUSED},
      {".reqntid 32", "mov.u32 i, 96;" ALLOC(1, i) FREE(1, i), MISUSED},
      {".reqntid 32", GIVE_UP ALLOC(1, 32) FREE(1, 32), MISUSED},
      {".reqntid 32", ALLOC(1, 32) ALLOC(1, 64) FREE(1, 32) FREE(1, 64), MISUSED},
      {TWO_WARPS, "@warp0 " ALLOC(1, 32) "@!warp0 " GIVE_UP "@warp0 " FREE(1, 32), "value-changed",
       SPS_ILLEGAL},
      {TWO_WARPS, "@warp0 " ALLOC(1, 32) MEET GIVE_UP "@warp0 " FREE(1, 32), LEGAL},
      {".reqntid 32", "@first " ALLOC(1, 32) MEET FREE(1, 32), DIVERGES},
      {".reqntid 32", "@!first ret;" ALLOC(1, 32) FREE(1, 32), MISUSED},
      {".reqntid 32", ALLOC(1, n) FREE(1, n), UNKNOWN},
      {PAIR, ALLOC(2, 512) CLUSTER FREE(2, 512), LEGAL},
      {PAIR, ODD "@p " ALLOC(2, 512) CLUSTER "@p " FREE(2, 512), HANGS},
      // The pair may or may not wait for each other, so neither can be relied on.
      {PAIR, ODD ALLOC(2, 32) "@p " FREE(2, 32) CLUSTER "@!p " FREE(2, 32), HANGS},
      {PAIR,
       "@first mbarrier.init.shared.b64 [a], 64;" ALLOC(2, 32) ODD
       "xor.b32 i, i, 1; mapa.shared::cluster.u32 j, a, i; mbarrier.arrive.shared::cluster.b64 _, "
       "[j];" CLUSTER FREE(2, 32),
       DEAD},
      {".reqntid 32 .reqnctapercluster 1", ALLOC(2, 32) FREE(2, 32), MISUSED}};
  EXPECT_ALL(CASES);
}

#define INIT(at, count) "mbarrier.init.shared.b64 [" #at "], " #count ";"
#define INVAL(at) "mbarrier.inval.shared.b64 [" #at "];"
#define ARRIVE(at) "mbarrier.arrive.shared.b64 _, [" #at "];"
#define WAIT(at, parity)                                                                           \
  "{ AGAIN: mbarrier.try_wait.parity.shared.b64 p, [" #at "], " #parity "; @!p bra AGAIN; }"
#define COMMIT(at)                                                                                 \
  "@first tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [" #at "];"
#define MMA "@first tcgen05.mma.cta_group::1.kind::f16 [x], g, g, n, first;"
#define BOTH "@first " INIT(a, 1) "@first " INIT(b, 1) MEET
#define REPEATED "repeated-init", SPS_OK
#define LATE "commit-after-inval", SPS_OK

static void what_hardware_runs_is_at_most_a_warning(void **state) {
  (void)state;
  static const Case CASES[] = {
      {".reqntid 1024", INIT(a, 1024) MEET ARRIVE(a) WAIT(a, 0), REPEATED},
      {TWO_WARPS, INIT(a, 65) MEET ARRIVE(a) WAIT(a, 0), HANGS},
      {TWO_WARPS, INIT(a, 64) ARRIVE(a) WAIT(a, 0), "barrier-initialised-twice", SPS_ILLEGAL},
      {TWO_WARPS, "@first " INIT(a, 1) "@first " INIT(a, 64) MEET ARRIVE(a) WAIT(a, 0), REPEATED},
      {TWO_WARPS, "selp.b32 i, 65, 64, warp0;" INIT(a, i) MEET ARRIVE(a) WAIT(a, 0), HANGS},
      {TWO_WARPS, "@first " INIT(a, 64) MEET ARRIVE(a) WAIT(a, 0) MEET INVAL(a), REPEATED},
      {TWO_WARPS, "@first " INIT(a, 64) MEET ARRIVE(a) WAIT(a, 0) INVAL(a), DEAD},
      {TWO_WARPS, "@first " INVAL(a), DEAD},
      {TWO_WARPS, "@warp0 " INIT(a, 1) "@first " ARRIVE(a) MEET WAIT(a, 0), REPEATED},
      {TWO_WARPS, BOTH MMA COMMIT(a) COMMIT(b) WAIT(b, 0) MEET "@first " INVAL(a), LEGAL},
      {TWO_WARPS, BOTH COMMIT(a) MMA COMMIT(b) WAIT(a, 0) MEET "@first " INVAL(b), LATE},
      {TWO_WARPS, BOTH COMMIT(a) "@first " INVAL(a) WAIT(b, 0), HANGS},
      {TWO_WARPS, BOTH "@first " INVAL(a) COMMIT(a), DEAD},
      {TWO_WARPS, BOTH COMMIT(a) "@first " INVAL(a) WAIT(a, 0), DEAD},
      // Work that is still running could count in the mbarrier's next life.
      {TWO_WARPS, BOTH MMA COMMIT(a) COMMIT(b) WAIT(a, 0) "@first " INVAL(b) "@first " INIT(b, 2),
       LATE},
      {TWO_WARPS, BOTH COMMIT(a) MMA COMMIT(b) WAIT(a, 0) "@first " INVAL(b) "@first " INIT(b, 2),
       DEAD},
      // Copies have no such order, but the arrivals that follow cp.async do.
      {TWO_WARPS,
       BOTH "@!first ret; mbarrier.arrive.expect_tx.shared.b64 _, [a], 16;"
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [g], 16, "
            "[a];" INVAL(a),
       DEAD},
      {TWO_WARPS,
       BOTH "@!first ret; cp.async.mbarrier.arrive.noinc.shared.b64 [a];"
            "cp.async.mbarrier.arrive.noinc.shared.b64 [b];" WAIT(b, 0) INVAL(a),
       LEGAL}};
  EXPECT_ALL(CASES);
}

#define USE(at) MEET ARRIVE(at) WAIT(at, 0)
#define OPEN(at) "@first " INIT(at, 64) MEET
#define SLOT(bytes) "mov.u32 i, heap; mad.lo.u32 j, t, " #bytes ", i;"

static void a_store_ends_an_mbarrier(void **state) {
  (void)state;
  static const Case CASES[] = {
      {TWO_WARPS, OPEN(a) "@first st.shared.u32 [a+4], 0;" USE(a), DEAD},
      {TWO_WARPS, OPEN(a) "cvta.shared.u64 d, a; @first atom.add.u32 x, [d], 1;" USE(a), DEAD},
      {TWO_WARPS, "st.shared.u64 [a], 0;" MEET OPEN(a) USE(a) MEET "st.shared.u64 [a], 0;", LEGAL},
      {TWO_WARPS, "st.shared.u64 [a], 0;" OPEN(a) USE(a), DEAD},
      {TWO_WARPS, OPEN(heap + 256) SLOT(4) "st.shared.u32 [j], t;" USE(heap + 256), LEGAL},
      {TWO_WARPS, OPEN(heap + 248) SLOT(4) "st.shared.u32 [j], t;" USE(heap + 248), DEAD},
      {TWO_WARPS,
       OPEN(heap + 1016) SLOT(16) "cp.async.ca.shared.global [j], [g], 8;" USE(heap + 1016), LEGAL},
      {TWO_WARPS,
       OPEN(heap + 1016) SLOT(16) "cp.async.ca.shared.global [j], [g], 16;" USE(heap + 1016), DEAD},
      {TWO_WARPS,
       SLOT(8) "@warp0 " INIT(j, 64) MEET "@first st.shared.u32 [heap+8], 0;" USE(heap + 8), DEAD},
      {TWO_WARPS,
       OPEN(heap + 64) "@first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                       "[heap], [g], 80, [heap+64];",
       DEAD},
      {TWO_WARPS,
       OPEN(heap) SLOT(4) "TOP: st.shared.u32 [j+8], t; add.u32 j, j, 256; setp.lt.u32 p, j, n; @p "
                          "bra TOP;" USE(heap),
       LEGAL},
      {TWO_WARPS,
       OPEN(heap + 4096) SLOT(4) "TOP: st.shared.u32 [j+8], t; add.u32 j, j, 256; setp.lt.u32 p, "
                                 "j, n; @p bra TOP;" USE(heap + 4096),
       UNKNOWN},
      // Where the address comes from data, only its bounds tell.
      {TWO_WARPS, OPEN(a) "mov.u32 i, tile; add.u32 j, i, n; st.shared.u32 [j], t;" USE(a), LEGAL},
      {TWO_WARPS,
       OPEN(heap + 256) "mov.u32 i, heap; and.b32 x, n, 252; add.u32 j, i, x; st.shared.u32 [j], "
                        "t;" USE(heap + 256),
       LEGAL},
      {TWO_WARPS,
       OPEN(heap + 256) "mov.u32 i, heap; and.b32 x, n, 508; add.u32 j, i, x; st.shared.u32 [j], "
                        "t;" USE(heap + 256),
       UNKNOWN},
      {TWO_WARPS, OPEN(a) "setp.eq.u32 q, n, 0; @q st.shared.u32 [a], 0;" USE(a), UNKNOWN},
      {TWO_WARPS, OPEN(a) "setp.eq.u32 q, n, 0; @q bra ON; st.shared.u32 [a], 0; ON:" USE(a),
       UNKNOWN}};
  static const Case TRUSTED[] = {{TWO_WARPS, OPEN(a) "st.shared.u32 [n], 0;" USE(a), LEGAL}};
  EXPECT_ALL(CASES);
  expect_all(TRUSTED, 1, (Setting){"allow-unknown-store", NULL});
}

#define LOOP(start, body, test) start "TOP:" body test "@p bra TOP;"
#define UP_TO(step, test)                                                                          \
  LOOP("mov.u32 i, t;", "add.u32 i, i, " #step ";", "setp." #test ".u32 p, i, n;")

static void a_loop_must_be_seen_to_end(void **state) {
  (void)state;
  static const Case CASES[] = {
      {TWO_WARPS, UP_TO(4, lt), LEGAL},
      {TWO_WARPS, UP_TO(1, ne), LEGAL},
      {TWO_WARPS, UP_TO(4, ne), UNKNOWN},
      {TWO_WARPS, UP_TO(0, lt), UNKNOWN},
      {TWO_WARPS, UP_TO(n, lt), UNKNOWN},
      {TWO_WARPS, UP_TO(t, lt), UNKNOWN},
      {TWO_WARPS, UP_TO(4, gt), UNKNOWN},
      {TWO_WARPS, "mov.u32 x, %nctaid.x; mul.lo.u32 j, x, 64;" UP_TO(j, lt), LEGAL},
      {TWO_WARPS,
       LOOP("and.b32 j, n, 3; sub.u32 i, n, j;", "add.u32 i, i, -4;", "setp.ne.u32 p, i, 0;"),
       LEGAL},
      {TWO_WARPS,
       LOOP("and.b32 j, n, 1; sub.u32 i, n, j;", "add.u32 i, i, -4;", "setp.ne.u32 p, i, 0;"),
       UNKNOWN},
      {TWO_WARPS, LOOP("mov.u32 i, n;", "sub.u32 i, i, 1;", "setp.ge.s32 p, i, 0;"), LEGAL},
      {TWO_WARPS, LOOP("mov.u32 i, n;", "sub.u32 i, i, 1;", "setp.ge.u32 p, i, 0;"), UNKNOWN},
      {TWO_WARPS, LOOP("mov.u32 i, n;", "shr.u32 i, i, 1;", "setp.ne.u32 p, i, 0;"), LEGAL},
      {TWO_WARPS, LOOP("mov.u32 i, n;", "shr.s32 i, i, 1;", "setp.ne.s32 p, i, 0;"), UNKNOWN},
      {TWO_WARPS,
       LOOP("and.b32 j, n, 255; mov.u32 i, 1;", "shl.b32 i, i, 1;", "setp.lt.u32 p, i, j;"), LEGAL},
      {TWO_WARPS, LOOP("mov.u32 i, 1;", "shl.b32 i, i, 1;", "setp.lt.u32 p, i, n;"), UNKNOWN},
      {TWO_WARPS,
       LOOP("mov.u32 j, %clock;", "mov.u32 i, %clock; sub.u32 x, i, j;", "setp.lt.u32 p, x, n;"),
       LEGAL},
      {TWO_WARPS,
       LOOP("mov.u32 i, n;", "add.u32 j, i, -1; and.b32 i, i, j;", "setp.ne.u32 p, i, 0;"), LEGAL},
      {TWO_WARPS,
       LOOP("mov.u32 i, n;", "add.u32 j, i, -2; and.b32 i, i, j;", "setp.ne.u32 p, i, 0;"),
       UNKNOWN},
      {TWO_WARPS,
       LOOP("",
            "mov.u32 i, x; ld.global.u32 j, [g+4]; max.u32 j, j, i; atom.global.cas.b32 x, [g], i, "
            "j;",
            "setp.ne.u32 p, x, i;"),
       LEGAL},
      // The step can be left out, or undone.
      {TWO_WARPS, LOOP("mov.u32 i, 0;", "@first add.u32 i, i, 1;", "setp.lt.u32 p, i, n;"),
       UNKNOWN},
      {TWO_WARPS,
       LOOP("mov.u32 i, 0;", "@first bra ON; add.u32 i, i, 1; ON:", "setp.lt.u32 p, i, n;"),
       UNKNOWN},
      {TWO_WARPS,
       LOOP("mov.u32 i, 0;", "add.u32 i, i, 1; sub.u32 i, i, 1;", "setp.lt.u32 p, i, n;"), UNKNOWN},
      {TWO_WARPS,
       LOOP("mov.u32 i, 0;", "add.u32 i, i, 1; add.u32 n, n, 1;", "setp.lt.u32 p, i, n;"), UNKNOWN},
      // A wait that traps in the end is a wait all the same.
      {TWO_WARPS,
       OPEN(a) ARRIVE(a) "TOP: mbarrier.try_wait.parity.shared.b64 p, [a], 0; @p bra ON; mov.u32 "
                         "i, %clock; setp.lt.u32 q, i, n; @q bra TOP; trap; ON:",
       LEGAL},
      {TWO_WARPS,
       OPEN(a) "TOP: mbarrier.try_wait.parity.shared.b64 p, [a], 0; @p bra ON; mov.u32 i, %clock; "
               "setp.lt.u32 q, i, n; @q bra TOP; trap; ON:",
       HANGS},
      {TWO_WARPS,
       "TOP: ld.global.u32 x, [g]; setp.ne.u32 p, x, 0; @p bra ON; mov.u32 i, %clock; setp.lt.u32 "
       "q, i, n; @q bra TOP; trap; ON:",
       UNKNOWN},
      // What a compiler leaves of a wait on a flag that is not volatile.
      {TWO_WARPS, LOOP("", "ld.global.u32 x, [g];", "setp.eq.u32 p, x, 0;"), UNKNOWN},
      {TWO_WARPS, LOOP("ld.global.u32 x, [g]; setp.eq.u32 p, x, 0;", "", ""), UNKNOWN},
      {TWO_WARPS, "setp.eq.u32 p, n, 0; @p bra OUT; nanosleep.u32 9; TOP: bra TOP; OUT:", UNKNOWN},
      {TWO_WARPS, "TOP: bra TOP;", "out-of-steps", SPS_UNDECIDED},
      {TWO_WARPS,
       LOOP("mov.u32 i, 0;", "ld.volatile.global.u32 x, [g]; setp.eq.u32 q, x, 0; add.u32 i, i, 1;",
            "setp.lt.u32 p, i, 99; and.pred p, p, q;"),
       LEGAL},
      {TWO_WARPS,
       LOOP("mov.u32 i, 0;",
            "IN: ld.global.u32 x, [g]; setp.eq.u32 q, x, 0; @q bra IN; add.u32 i, i, 1;",
            "setp.lt.u32 p, i, 2;"),
       UNKNOWN},
      {TWO_WARPS,
       LOOP("", "ld.global.u32 i, [g]; add.u32 j, i, 3; atom.global.cas.b32 x, [g], i, j;",
            "setp.ne.u32 p, x, i;"),
       LEGAL}};
  EXPECT_ALL(CASES);
}

#define FROM_N(body, test) LOOP("mov.u32 i, n;", body, test)

static void a_counter_must_not_wrap_past_its_exit(void **state) {
  (void)state;
  static const Case CASES[] = {
      {TWO_WARPS, FROM_N("sub.u32 i, i, 4;", "setp.gt.u32 p, i, 3;"), LEGAL},
      {TWO_WARPS, FROM_N("sub.u32 i, i, 4;", "setp.gt.u32 p, i, 2;"), UNKNOWN},
      {TWO_WARPS, FROM_N("sub.u32 i, i, 4;", "setp.gt.s32 p, i, 0;"), LEGAL},
      {TWO_WARPS, FROM_N("add.u32 i, i, -2;", "setp.gt.u32 p, i, t;"), UNKNOWN},
      {TWO_WARPS, FROM_N("add.u32 i, i, -1;", "setp.gt.u32 p, i, t;"), LEGAL},
      {TWO_WARPS, FROM_N("add.u32 i, i, 2;", "setp.lt.u32 p, i, 0xfffffffe;"), LEGAL},
      {TWO_WARPS, FROM_N("add.u32 i, i, 2;", "setp.lt.u32 p, i, 0xffffffff;"), UNKNOWN},
      {TWO_WARPS,
       LOOP(".reg .b16 h; mov.u16 h, 0;", "add.u16 h, h, 1; cvt.u32.u16 i, h;",
            "setp.lt.u32 p, i, n;"),
       UNKNOWN},
      {TWO_WARPS,
       LOOP(".reg .b16 h, k; mov.u16 h, 0; cvt.u16.u32 k, n;", "add.u16 h, h, 1;",
            "setp.le.u16 p, h, k;"),
       UNKNOWN},
      {TWO_WARPS,
       FROM_N("shl.b32 j, i, 5; mad.lo.s32 x, i, -31, j; add.s32 i, x, 1;", "setp.ne.s32 p, i, 5;"),
       LEGAL},
      {TWO_WARPS,
       FROM_N("shl.b32 j, i, 5; mad.lo.s32 x, i, -32, j; add.s32 i, x, 1;", "setp.ne.s32 p, i, 5;"),
       UNKNOWN},
      // The loop moves its own bound.
      {TWO_WARPS,
       FROM_N("add.u32 i, i, 1; ld.global.u32 x, [g]; add.u32 j, i, 5; st.global.u32 [g], j;",
              "setp.ne.u32 p, i, x;"),
       UNKNOWN},
      {TWO_WARPS, FROM_N("add.u32 i, i, 1; ld.global.u32 x, [g];", "setp.ne.u32 p, i, x;"), LEGAL},
      {TWO_WARPS, FROM_N("add.u32 i, i, 1; setp.eq.u32 q, n, 7;", "setp.lt.and.u32 p, i, 99, q;"),
       LEGAL},
      {TWO_WARPS, FROM_N("add.u32 i, i, 1; setp.eq.u32 q, n, 7;", "setp.lt.or.u32 p, i, 99, q;"),
       UNKNOWN},
      // All lanes must come to the bound at once.
      {TWO_WARPS,
       LOOP("mov.u32 i, t;", "add.u32 i, i, 1; setp.lt.u32 q, i, n;",
            "vote.sync.any.pred p, q, -1;"),
       LEGAL},
      {TWO_WARPS,
       LOOP("mov.u32 i, t;", "add.u32 i, i, 1; setp.ne.u32 q, i, n;",
            "vote.sync.any.pred p, q, -1;"),
       UNKNOWN}};
  EXPECT_ALL(CASES);
}

#define SWAP "atom.global.cas.b32 x, [g], i, j;"
#define TICKET(step) "atom.global.add.u32 x, [g], " #step ";"

static void an_atomic_can_be_a_wait(void **state) {
  (void)state;
  static const Case CASES[] = {
      {TWO_WARPS, LOOP("", "mov.u32 i, x; or.b32 j, i, 1;" SWAP, "setp.ne.u32 p, i, x;"), LEGAL},
      {TWO_WARPS, LOOP("", "and.b32 i, x, -2; or.b32 j, i, 1;" SWAP, "setp.ne.u32 p, i, x;"),
       UNKNOWN},
      {TWO_WARPS, LOOP("", "mov.u32 i, x; mov.u32 j, x;" SWAP, "setp.ne.u32 p, x, 5;"), UNKNOWN},
      {TWO_WARPS, LOOP("", "mov.u32 i, x; mov.u32 j, x;" SWAP, "setp.eq.u32 p, i, x;"), UNKNOWN},
      {TWO_WARPS, LOOP("", TICKET(1), "setp.lt.s32 p, x, n;"), LEGAL},
      {TWO_WARPS, LOOP("", TICKET(0xffffffff), "setp.lt.s32 p, x, n;"), UNKNOWN},
      {TWO_WARPS, LOOP("", TICKET(1) "red.global.add.u32 [g], -1;", "setp.lt.s32 p, x, n;"),
       UNKNOWN}};
  EXPECT_ALL(CASES);
}

// Between i and n, with the middle in x.
#define SEARCH(start, middle, low, high, test)                                                     \
  LOOP(".reg .b32 y;" start,                                                                       \
       middle "mad.wide.s32 d, x, 4, g; ld.global.u32 j, [d]; setp.lt.u32 q, j, t;"                \
              "add.u32 y, x, " #low "; selp.b32 i, y, i, q; add.u32 y, x, " #high                  \
              "; selp.b32 n, n, y, q;",                                                            \
       "setp." #test ".s32 p, i, n;")
#define MEAN "add.s32 x, i, n; div.s32 x, x, 2;"
#define HALFWAY "sub.s32 x, n, i; shr.s32 x, x, 1; add.s32 x, x, i;"
#define FROM_ZERO "mov.u32 i, 0;"
#define FROM_DATA "ld.global.u32 i, [g];"
#define MERGE(second)                                                                              \
  LOOP("mov.u32 i, 0; mov.u32 j, 0;",                                                              \
       "ld.volatile.global.u32 x, [g]; setp.lt.s32 p, x, 5; @p add.u32 i, i, 1; setp." #second     \
       ".s32 p, x, 5; @p add.u32 j, j, 1;",                                                        \
       "setp.lt.s32 p, i, n; setp.lt.s32 q, j, n; and.pred p, p, q;")
#define WALK(step)                                                                                 \
  LOOP("mov.u32 i, 0;", step "mul.wide.u32 d, i, 4; add.u64 d, d, g; ld.global.u32 x, [d];",       \
       "setp.ne.u32 p, x, 0;")

static void a_loop_may_end_without_a_counter(void **state) {
  (void)state;
  static const Case CASES[] = {
      {TWO_WARPS, SEARCH(FROM_ZERO, MEAN, 1, 0, lt), LEGAL},
      {TWO_WARPS, SEARCH(FROM_ZERO, MEAN, 1, -1, le), LEGAL},
      {TWO_WARPS, SEARCH(FROM_ZERO, MEAN, 0, 0, lt), UNKNOWN},
      {TWO_WARPS, SEARCH(FROM_ZERO, MEAN, 1, 0, le), UNKNOWN},
      // The mean of -1 and 0 is 0.
      {TWO_WARPS, SEARCH(FROM_DATA, MEAN, 1, 0, lt), UNKNOWN},
      {TWO_WARPS, SEARCH(FROM_DATA, HALFWAY, 1, 0, lt), LEGAL},
      // As in fmodf.
      {TWO_WARPS, FROM_N("min.u32 j, i, 23; sub.s32 i, i, j;", "setp.ne.s32 p, i, 0;"), LEGAL},
      {TWO_WARPS, FROM_N("min.u32 j, i, t; sub.s32 i, i, j;", "setp.ne.s32 p, i, 0;"), UNKNOWN},
      {TWO_WARPS, FROM_N("mov.u32 j, i; rem.u32 i, t, j; mov.u32 t, j;", "setp.ne.s32 p, i, 0;"),
       LEGAL},
      {TWO_WARPS, FROM_N("and.b32 i, i, -2;", "setp.lt.s32 p, i, 0;"), UNKNOWN},
      {TWO_WARPS, MERGE(ge), LEGAL},
      {TWO_WARPS, MERGE(gt), UNKNOWN},
      {TWO_WARPS, WALK("add.u32 i, i, 1;"), LEGAL},
      {TWO_WARPS, WALK("add.u32 i, i, 1; and.b32 i, i, 63;"), UNKNOWN},
      {TWO_WARPS, WALK("mov.u32 i, x;"), UNKNOWN}};
  EXPECT_ALL(CASES);
}

#define SHUFFLE "shfl.sync.down.b32 x, t, 1, 31, -1;"
#define UNLESS(test, code) test "@p bra PAST;" code "PAST:"
#define BY_LANE "setp.ge.u32 p, t, n;"
#define BY_LAUNCH "setp.eq.u32 p, n, 0;"
#define LOADED(offset)                                                                             \
  "mad.wide.u32 d, " offset ", 4, g; ld.global.u32 j, [d]; setp.lt.u32 p, n, j;"

static void skipped_lanes_must_still_meet(void **state) {
  (void)state;
  static const Case CASES[] = {
      {TWO_WARPS, UNLESS(BY_LANE, SHUFFLE) MEET, UNKNOWN},
      {TWO_WARPS, UNLESS(BY_LANE, SHUFFLE) "vote.sync.any.pred q, p, -1;", UNKNOWN},
      {TWO_WARPS, UNLESS(BY_LANE, "redux.sync.add.u32 x, t, -1;") MEET, UNKNOWN},
      {TWO_WARPS, UNLESS(BY_LANE, "shfl.down.sync.b32 x, t, 1, 31, -1;") MEET, UNKNOWN},
      {TWO_WARPS, UNLESS(BY_LANE, "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {x}, [tile];") MEET,
       UNKNOWN},
      {TWO_WARPS, BY_LANE "@p " SHUFFLE MEET, UNKNOWN},
      {TWO_WARPS, "@first wmma.store.d.sync.aligned.row.m8n8k32.global.s32 [g], {x, i};" MEET,
       DIVERGES},
      {TWO_WARPS, "@first ldmatrix.sync.aligned.m8n8.x1.shared.b16 {x}, [tile];" MEET, DIVERGES},
      {TWO_WARPS, UNLESS(BY_LANE, SHUFFLE), LEGAL},
      {TWO_WARPS, UNLESS(BY_LAUNCH, SHUFFLE) MEET, LEGAL},
      {TWO_WARPS, BY_LAUNCH "@p " SHUFFLE MEET, LEGAL},
      {TWO_WARPS, UNLESS(BY_LAUNCH, "@first bra PAST;" SHUFFLE) MEET, UNKNOWN},
      {TWO_WARPS, UNLESS(BY_LAUNCH, "@warp0 bra PAST;" SHUFFLE) MEET, LEGAL},
      {TWO_WARPS, "@first bra PAST;" UNLESS(BY_LAUNCH, SHUFFLE) MEET, UNKNOWN},
      {".reqntid 32", "@first bra PAST;" UNLESS(BY_LAUNCH, "bar.warp.sync -2;") MEET, LEGAL},
      {TWO_WARPS, UNLESS(BY_LAUNCH, "bar.warp.sync 0xffff;") MEET, UNKNOWN},
      {TWO_WARPS, UNLESS(LOADED("t"), SHUFFLE) MEET, UNKNOWN},
      {TWO_WARPS, UNLESS("shr.u32 i, t, 5;" LOADED("i"), SHUFFLE) MEET, LEGAL},
      {TWO_WARPS, UNLESS("shr.u32 i, t, 4;" LOADED("i"), SHUFFLE) MEET, UNKNOWN},
      {".reqntid 48, 2", UNLESS("shr.u32 i, t, 5;" LOADED("i"), SHUFFLE) MEET, UNKNOWN},
      {TWO_WARPS, UNLESS(BY_LANE "vote.sync.any.pred q, p, -1; @q bra PAST; ret;", SHUFFLE), LEGAL},
      {TWO_WARPS,
       BOTH "@!first bra PAST; TOP: mbarrier.test_wait.parity.shared.b64 p, [a], 1; @p bra PAST; "
            "bar.warp.sync -1; bra TOP; PAST:" MEET,
       UNKNOWN},
      {TWO_WARPS,
       BOTH "TOP: mbarrier.test_wait.parity.shared.b64 p, [a], 1; @p bra PAST; bar.warp.sync -1; "
            "bra TOP; PAST:" MEET,
       LEGAL},
      {TWO_WARPS,
       UNLESS(BY_LAUNCH,
              "mov.u32 i, %laneid; and.b32 i, i, 16; shl.b32 j, 0xffff, i; bar.warp.sync j;") MEET,
       LEGAL},
      {TWO_WARPS,
       UNLESS(BY_LAUNCH,
              "mov.u32 i, %laneid; and.b32 i, i, 24; shl.b32 j, 0xffff, i; bar.warp.sync j;") MEET,
       UNKNOWN},
      // The hardware's own mask holds until lanes can part again.
      {TWO_WARPS, UNLESS(BY_LANE, "activemask.b32 j; bar.warp.sync j;") MEET, LEGAL},
      {TWO_WARPS, "activemask.b32 j;" UNLESS(BY_LANE, "bar.warp.sync j;") MEET, UNKNOWN},
      {TWO_WARPS, "activemask.b32 j; @first bra PAST; bar.warp.sync j; PAST:" MEET, UNKNOWN},
      {TWO_WARPS,
       BY_LAUNCH "setp.lt.u32 q, t, n; mov.u32 i, 0; NEW: activemask.b32 j; @p bra PAST; OLD: "
                 "bar.warp.sync j; add.u32 i, i, 1; setp.gt.u32 first, i, n; @first bra PAST; @q "
                 "bra NEW; bra OLD; PAST:" MEET,
       UNKNOWN},
      {TWO_WARPS, "match.any.sync.b32 j, n, -1; bar.warp.sync j;" MEET, LEGAL},
      // With nothing that can hang, the block's shape is not needed.
      {"", SHUFFLE UNLESS(BY_LAUNCH, "bar.warp.sync -1;") SHUFFLE, LEGAL}};
  EXPECT_ALL(CASES);
}

#define BALLOT(test) test "vote.sync.ballot.b32 j, q, -1;"
#define IN_RANGE BALLOT("setp.lt.u32 q, t, n;")
#define VOTERS "bar.warp.sync j;"
#define FLOATS(test)                                                                               \
  ".reg .f32 f; mad.wide.u32 d, t, 4, g; ld.global.f32 f, [d];" BALLOT(                            \
      "setp.gt.f32 q, f, 0f00000000;") UNLESS("setp." #test ".f32 p, f, 0f00000000;", VOTERS)

static void a_ballot_names_the_lanes_that_it_steers(void **state) {
  (void)state;
  static const Case CASES[] = {
      {TWO_WARPS, IN_RANGE UNLESS(BY_LANE, VOTERS) MEET, LEGAL},
      {TWO_WARPS, IN_RANGE UNLESS("not.pred p, q;", VOTERS) MEET, LEGAL},
      {TWO_WARPS, IN_RANGE UNLESS("setp.le.u32 p, n, t;", VOTERS) MEET, LEGAL},
      {TWO_WARPS, IN_RANGE "@q " VOTERS MEET, LEGAL},
      {TWO_WARPS, IN_RANGE "@!q " VOTERS MEET, UNKNOWN},
      {TWO_WARPS, IN_RANGE "not.b32 i, j; @!q bar.warp.sync i;" MEET, LEGAL},
      {TWO_WARPS, IN_RANGE VOTERS MEET, UNKNOWN},
      {TWO_WARPS, IN_RANGE UNLESS("setp.gt.u32 p, t, n;", VOTERS) MEET, UNKNOWN},
      {TWO_WARPS, IN_RANGE UNLESS("setp.ge.s32 p, t, n;", VOTERS) MEET, UNKNOWN},
      {TWO_WARPS, IN_RANGE UNLESS("setp.lt.u32 p, t, n;", VOTERS) MEET, UNKNOWN},
      {TWO_WARPS, IN_RANGE UNLESS("add.u32 t, t, 1;" BY_LANE, VOTERS) MEET, UNKNOWN},
      {TWO_WARPS, IN_RANGE UNLESS(BY_LANE, "@first bra PAST;" VOTERS) MEET, UNKNOWN},
      {TWO_WARPS, IN_RANGE "@q bra IN; @warp0 bra PAST; IN:" VOTERS "PAST:" MEET, UNKNOWN},
      {TWO_WARPS,
       BALLOT("xor.b32 x, t, n; setp.gt.s32 q, x, 0;") UNLESS("setp.lt.s32 p, x, 1;", VOTERS) MEET,
       LEGAL},
      {TWO_WARPS,
       BALLOT("xor.b32 x, t, n; setp.gt.s32 q, x, 0;") UNLESS("setp.lt.s32 p, x, 0;", VOTERS) MEET,
       UNKNOWN},
      {TWO_WARPS, FLOATS(leu) MEET, LEGAL},
      {TWO_WARPS, FLOATS(le) MEET, UNKNOWN}};
  EXPECT_ALL(CASES);
}

static void qualifiers_do_not_stop_the_check(void **state) {
  (void)state;
  static const Case CASES[] = {
      {TWO_WARPS,
       "fence.mbarrier_init.release.cluster; "
       "fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster;"
       "fence.proxy.tensormap::generic.acquire.gpu [g], 128; griddepcontrol.wait; "
       "tcgen05.fence::before_thread_sync; barrier.aligned.sync 0;",
       LEGAL},
      {TWO_WARPS, "@warp0 barrier.aligned.sync 1, 96;", HANGS},
      {TWO_WARPS, "mov.u32 i, tile[4]; ld.shared.u32 x, tile[4];" MEET, LEGAL},
      {TWO_WARPS,
       "mov.u32 j, 0; tcgen05.ld.red.sync.aligned.32x32b.x2.max.u32 {i, x}, j, [n]; bar.sync j;",
       UNKNOWN},
      {TWO_WARPS, OPEN(a) "mbarrier.arrive.twice.shared.b64 _, [a];", "not-modelled",
       SPS_UNDECIDED}};
  EXPECT_ALL(CASES);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(registers_come_from_one_pool),
                                     cmocka_unit_test(tensor_memory_has_512_columns),
                                     cmocka_unit_test(what_hardware_runs_is_at_most_a_warning),
                                     cmocka_unit_test(a_store_ends_an_mbarrier),
                                     cmocka_unit_test(a_loop_must_be_seen_to_end),
                                     cmocka_unit_test(a_counter_must_not_wrap_past_its_exit),
                                     cmocka_unit_test(an_atomic_can_be_a_wait),
                                     cmocka_unit_test(a_loop_may_end_without_a_counter),
                                     cmocka_unit_test(skipped_lanes_must_still_meet),
                                     cmocka_unit_test(a_ballot_names_the_lanes_that_it_steers),

                                     cmocka_unit_test(qualifiers_do_not_stop_the_check)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
