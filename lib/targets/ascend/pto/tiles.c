#include "targets/ascend/pto/tiles.h"

const char *const SPACE_NAMES[] = {"vec", "mat", "left", "right", "acc", "bias", "scaling", "gm"};

enum { LONGEST_SIDE = 1 << 20, BOX_BYTES = 32, BOX_SIDE = 16 };

static int64_t side_of(Span text) {
  int64_t side = 0;
  return span_to_integer(span_trim(text), &side) && side > 0 && side <= LONGEST_SIDE ? side : 0;
}

// "16x64xf32" or "8x?"; returns what follows the two sides.
static Span read_sides(Span text, int64_t sides[2]) {
  sides[0] = side_of(span_cut(&text, 'x'));
  sides[1] = side_of(span_cut(&text, 'x'));
  return text;
}

static void read_space(Span name, TileType *type) {
  for (Space space = SPACE_VEC; space < SPACE_GM; space++) {
    type->space = span_is(name, SPACE_NAMES[space]) ? space : type->space;
  }
}

static void read_setting(Span key, Span value, TileType *type) {
  if (span_is(key, "valid")) {
    read_sides(value, type->valid);
  } else if (span_is(key, "blayout")) {
    type->is_column_major = span_is(value, "col_major");
  } else if (span_is(key, "slayout")) {
    type->is_boxed = !span_is(value, "none_box");
  } else if (span_is(key, "compact")) {
    type->has_spare_element = span_is(value, "2") || span_is(value, "row_plus_one");
  } else if (span_is(key, "loc")) {
    read_space(value, type);
  } else if (span_is(key, "dtype")) {
    type->element = value;
  } else if (span_is(key, "rows") || span_is(key, "cols")) {
    type->shape[span_is(key, "cols")] = side_of(value);
  } else if (span_is(key, "v_row") || span_is(key, "v_col")) {
    type->valid[span_is(key, "v_col")] = side_of(value);
  }
}

bool read_tile_type(Span text, TileType *type) {
  *type = (TileType){.space = SPACE_GM, .element = span_of("")};
  if (!span_is(span_trim(span_cut(&text, '<')), "!pto.tile_buf")) {
    return false;
  }
  Span fields = span_cut(&text, '>');
  for (int index = 0; fields.length; index++) {
    Span value = span_cut(&fields, ',');
    Span key = span_trim(span_cut(&value, '='));
    if (value.length) {
      read_setting(key, span_trim(value), type);
    } else if (index == 0) {
      read_space(key, type);
    } else if (index == 1) {
      type->element = read_sides(key, type->shape);
      memcpy(type->valid, type->shape, sizeof type->valid);
    }
  }
  return type->space != SPACE_GM;
}

Span last_pto_type(Span text) {
  for (Span rest = text; rest.length;) {
    const char *mark = memrchr(rest.start, '!', rest.length);
    if (!mark) {
      break;
    }
    Span type = span_between(mark, span_end(text));
    // An element type such as !pto.hif8 has no brackets of its own.
    Span after = type;
    Span name = span_cut(&after, '<');
    if (after.length && !span_find(name, ",") && !span_find(name, ">")) {
      return type;
    }
    rest = span_between(rest.start, mark);
  }
  return (Span){text.start, 0};
}

// The first number in a type's name is its bits, and a final "x2" packs two.
int64_t element_bytes(Span name) {
  int64_t bits = 0;
  for (size_t i = 0; i < name.length && bits < 128 && (!bits || is_digit(name.start[i])); i++) {
    bits = is_digit(name.start[i]) ? bits * 10 + name.start[i] - '0' : 0;
  }
  return (bits * (span_ends(name, "x2") ? 2 : 1) + 7) / 8;
}

int64_t tile_bytes(const TileType *type) {
  return type->shape[0] && type->shape[1] ? corner_bytes(type, type->shape) : 0;
}

int64_t corner_bytes(const TileType *type, const int64_t size[2]) {
  int64_t bytes = element_bytes(type->element);
  int outer = type->is_column_major;
  int64_t stride = type->shape[!outer] + type->has_spare_element;
  if (!bytes || !type->shape[0] || !type->shape[1]) {
    return 0;
  }
  if (!type->is_boxed) {
    return ((size[outer] - 1) * stride + size[!outer]) * bytes;
  }
  // Boxes lie in bands along the inner side; the corner ends within its last band.
  int64_t band = type->space == SPACE_ACC ? BOX_SIDE : MAX(BOX_SIDE, BOX_BYTES / bytes);
  int64_t before = (size[outer] - 1) / band * band * stride;
  int64_t last = type->space == SPACE_ACC ? (size[!outer] + band - 1) / band * band : stride;
  return MIN(before + last * band + band * type->has_spare_element, type->shape[outer] * stride) *
         bytes;
}
