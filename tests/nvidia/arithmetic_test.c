// Each sum decides whether a warp goes to a barrier that it cannot fill, so the verdict shows it.
#include "nvidia/verdict.h"

typedef struct Sum {
  const char *code; // leaves its result in r
  const char *result;
} Sum;

static const Sum SUMS[] = {
    {"add.s32 r, 0x7fffffff, 1;", "0x80000000"},
    {"sub.u32 r, 0, 1;", "0xffffffff"},
    {"mul.hi.s32 r, -2, 0x40000000;", "-1"},
    {"mul.hi.u32 r, -2, 0x40000000;", "0x3fffffff"},
    {"mul.wide.s32 d, -3, 0x7fffffff; mov.b64 {s, r}, d;", "-2"},
    {"mad.wide.u32 d, -1, 2, 2; shr.u64 d, d, 32; cvt.u32.u64 r, d;", "2"},
    {"mul.hi.u64 d, -1, 16; cvt.u32.u64 r, d;", "15"},
    {"mad.lo.s32 r, 6, -7, 2;", "-40"},
    {"div.s32 r, -7, 2;", "-3"},
    {"div.u32 r, -7, 2;", "0x7ffffffc"},
    {"div.s64 d, 0x8000000000000000, -1; mov.b64 {s, r}, d;", "0x80000000"},
    {"rem.s32 r, -7, 4;", "-3"},
    {"min.s32 r, -1, 1;", "-1"},
    {"max.u32 r, -1, 1;", "-1"},
    {"abs.s32 r, -5; neg.s32 r, r;", "-5"},
    {"not.b32 r, 0b101; xor.b32 r, r, 017;", "0xfffffff5"},
    {"cnot.b32 r, 0;", "1"},
    {"shl.b32 r, 1, 32;", "0"},
    {"shr.s32 r, -8, 99;", "-1"},
    {"shr.b32 r, -8, 1;", "0x7ffffffc"},
    {"shf.l.wrap.b32 r, 0x80000000, 1, 33;", "3"},
    {"shf.r.clamp.b32 r, 5, 9, 33;", "9"},
    {"bfe.s32 r, 0x0a0, 4, 4;", "-6"},
    {"bfe.u32 r, -1, 28, 8;", "15"},
    {"bfe.s32 r, 0x80000000, 28, 8;", "-8"},
    {"bfi.b32 r, 0x123, 0xffffffff, 8, 8;", "0xffff23ff"},
    {"prmt.b32 r, 0x04030281, 0x08070605, 0x8407;", "0xff058108"},
    {"lop3.b32 r, 0xf0, 0xcc, 0xaa, 0x1a;", "0x1a"},
    {"bmsk.clamp.b32 r, 4, 40;", "0xfffffff0"},
    {"bmsk.wrap.b32 r, 33, 34;", "6"},
    {"szext.wrap.s32 r, 0x1c, 35;", "-4"},
    {"szext.clamp.u32 r, -1, 35;", "-1"},
    {"mul24.lo.s32 r, 0x1ffffff, 3;", "-3"},
    {"mad24.hi.u32 r, 0x800000, 6, 1;", "0x301"},
    {"sad.s32 r, -2, 5, 1;", "8"},
    {"slct.u32.s32 r, 4, 5, -1;", "5"},
    {"set.lt.u32.s32 r, -1, 1;", "-1"},
    {"redux.sync.add.u32 r, %laneid, -1;", "496"},
    {"sub.u32 s, 3, %laneid; redux.sync.min.s32 r, s, -1;", "-28"},
    {"sub.u32 s, 3, %laneid; redux.sync.max.u32 r, s, -1;", "-1"},
    {"match.any.sync.b32 s, %tid.x, -1; shfl.sync.idx.b32 r, s, 2, 31, -1;", "0x44444444"},
    {"match.all.sync.b32 r, %tid.x, -1;", "0"},
    {"popc.b32 r, -2;", "31"},
    {"clz.b32 r, 0x100;", "23"},
    {"brev.b32 r, 6;", "0x60000000"},
    {"bfind.u32 r, 0x120;", "8"},
    {"bfind.shiftamt.s32 r, -3;", "30"},
    {"cvt.s32.s8 r, 0x180;", "-128"},
    {"cvt.u16.u32 h, 0x12345; mov.b32 r, {h, h};", "0x23452345"},
    {"mov.b32 r, 0f3F800000;", "0x3f800000"},
    {"setp.lo.u32 p, 1, -1; selp.b32 r, 5, 6, p;", "5"},
    {"setp.hi.u32 p, 1, -1; selp.b32 r, 5, 6, p;", "6"},
    {"setp.lt.s32 p|q, 1, -1; selp.b32 r, 5, 6, q;", "5"},
    {"mov.pred q, -1; setp.eq.and.s32 p, 1, 1, !q; selp.b32 r, 5, 6, p;", "6"},
    {"mov.u32 s, %tid.y; shfl.sync.idx.b32 r, s, 13, 31, -1;", "3"},
    {"mov.u32 s, %laneid; shfl.sync.down.b32 s, s, 2, 31, -1; shfl.sync.idx.b32 r, s, 30, 31, -1;",
     "30"},
    {"mov.u32 s, %laneid; shfl.sync.up.b32 s, s, 2, 0, -1; shfl.sync.idx.b32 r, s, 9, 31, -1;",
     "7"},
    {"setp.eq.u32 p, %tid.x, 1; vote.sync.ballot.b32 r, p, -1;", "0x22222222"},
    {"setp.eq.u32 p, %tid.x, 1; vote.sync.all.pred q, !p, -1; selp.b32 r, 5, 6, q;", "6"},
    {"{ .reg .b32 r; mov.u32 r, 1; } mov.u32 r, 2; { .reg .b32 r; mov.u32 r, 3; }", "2"},
    // What is not known does not matter here.
    {"mov.u32 s, %smid; and.b32 r, s, 0;", "0"},
    {"setp.eq.u32 p, %smid, 0; selp.b32 r, 4, 4, p;", "4"},
    {"setp.eq.u32 p, %smid, 0; mov.pred q, 1; or.pred p, p, q; selp.b32 r, 4, 5, p;", "4"}};

static const char *const UNKNOWNS[] = {
    "div.u32 r, 1, 0;",
    "add.f32 r, 0f00000000, 0f00000000;",
    "add.sat.s32 r, 1, 1;",
    "mov.u32 r, (1 << 2);",
    "setp.eq.u32 p, %smid, 0; mov.u32 r, 0; @p mov.u32 r, 1;",
    "setp.eq.u32 p, %smid, 0; mov.u32 r, 0; @p bra ON; mov.u32 r, 1; ON:"};

static void expect_verdict(const char *code, const char *test, const char *result,
                           sps_status expected) {
  char text[1024];
  (void)snprintf(text, sizeof text,
                 ".entry k() .reqntid 4, 8 { .reg .b32 r, s; .reg .b64 d; .reg .b16 h;"
                 ".reg .pred p, q; %s setp.%s.b32 p, r, %s; @p bar.sync 0, 64; }",
                 code, test, result);
  sps_status status = verdict_on(text, (Setting){0}).status;
  if (status != expected) {
    fail_msg("%s with r %s %s gives status %d", code, test, result, status);
  }
}

static void sums_are_exact(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(SUMS); i++) {
    expect_verdict(SUMS[i].code, "ne", SUMS[i].result, SPS_OK);
    expect_verdict(SUMS[i].code, "eq", SUMS[i].result, SPS_ILLEGAL);
  }
}

static void the_rest_is_not_guessed(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(UNKNOWNS); i++) {
    expect_verdict(UNKNOWNS[i], "eq", "0", SPS_UNDECIDED);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(sums_are_exact),
                                     cmocka_unit_test(the_rest_is_not_guessed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
