// Judges the barriers on all paths through the text, which settles most kernels. The waves' own
// paths are followed only if that finds a fault, or the cluster barrier is in use.
#include "targets/amd/gfx1250/check/barriers.h"

static const Rule UNELECTED = {"unelected-signal", "branch over the signal in all waves but one"};
static const Rule TOO_MANY_WAVES = {"too-many-waves",
                                    "state .max_flat_workgroup_size in the metadata"};

// Whether all waves run one text. Each signal is then one wave's, or it is not the wave's index
// that elects.
static bool elects_plainly(Arena *arena, const Listing *listing, const Roles *roles) {
  uint32_t *waves_at = ZERO_ARRAY(arena, uint32_t, listing->instructions.count);
  uint32_t all = 0;
  for (const Role *role = roles->all.items; role < roles->all.items + roles->all.count; role++) {
    for (int32_t node = role->first; node < role->end; node++) {
      const Block *block = &listing->blocks.items[roles->graph.nodes.items[node].block];
      for (int32_t index = block->first; index < block->first + block->count; index++) {
        const Instruction *instruction = &listing->instructions.items[index];
        waves_at[index] |= is_on_cluster(instruction) ? role->waves : 0;
        all |= is_barrier(instruction->kind) ? role->waves : 0;
      }
    }
  }
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    uint32_t waves = waves_at[index];
    bool is_one = waves && !(waves & (waves - 1));
    if (is_on_cluster(instruction) && waves != all &&
        !(instruction->kind == KIND_SIGNAL ? is_one : !waves)) {
      return false;
    }
  }
  return true;
}

static sps_status check_each_role(sps_context *context, const Listing *listing, const Roles *roles,
                                  bool pairs_cluster, Doubt *doubt) {
  for (const Role *role = roles->all.items; role < roles->all.items + roles->all.count; role++) {
    Paths paths = {&roles->graph, *role, .pairs_cluster = pairs_cluster};
    sps_status status = check_one_wave(context, listing, &paths, doubt);
    if (status != SPS_OK && roles->all.count > 1) {
      report_note(context, (sps_place){listing->source->path, 0, 0}, "that is in wave %d",
                  __builtin_ctz(role->waves));
    }
    if (status != SPS_OK) {
      return status;
    }
  }
  return SPS_OK;
}

static void warn_of_size(sps_context *context, const Listing *listing, const Paths *text,
                         const Roles *roles) {
  if (roles->waves_left_out) {
    report_warning(context, &TOO_MANY_WAVES, (sps_place){listing->source->path, 0, 0},
                   "wave %d would signal id -3 too, so a workgroup may have at most %d waves",
                   roles->waves_left_out, roles->waves_left_out);
  } else if (text->unelected && roles->all.count == 1 && listing->most_waves != 1) {
    report_warning(context, &UNELECTED, place_of(listing, text->unelected),
                   "every wave signals id -3, which is right only for workgroups of one wave");
  }
}

// Where all waves run one text, what that gave stands unless their own paths settle more.
static sps_status check_by_role(sps_context *context, const Listing *listing, const Roles *roles,
                                Paths *text, bool is_plain, Doubt *doubt) {
  size_t first = sps_diagnostic_count(context);
  bool has_roles = roles->all.count > 1 && text->uses_cluster;
  Doubt of_text = *doubt;
  *doubt = (Doubt){0};
  sps_status status = check_each_role(context, listing, roles, !has_roles, doubt);
  if (status == SPS_ILLEGAL && !has_roles && text->is_correlated) {
    sps_drop_diagnostics(context, first);
    *doubt = of_text;
    return check_each_role(context, listing, roles, false, doubt);
  }
  Doubt of_cluster = {0};
  if (status == SPS_OK && has_roles) {
    status = check_in_lockstep(context, listing, roles, &of_cluster);
  }
  if (of_cluster.at && is_plain) {
    return check_one_wave(context, listing, text, doubt);
  }
  *doubt = doubt->at ? *doubt : of_cluster;
  return status;
}

sps_status check_barriers(sps_context *context, const Listing *listing, Verdict *verdict) {
  size_t first = sps_diagnostic_count(context);
  Paths text = {
      &listing->graph, {UINT32_MAX, 0, listing->graph.nodes.count}, .pairs_cluster = true};
  sps_status status = check_one_wave(context, listing, &text, &verdict->doubt);
  bool is_settled = status == SPS_OK && !verdict->doubt.at;
  if (status == SPS_NO_MEMORY || (is_settled && !text.uses_cluster)) {
    return status;
  }
  const Roles *roles = verdict->roles = find_roles(&context->scratch, listing);
  bool is_plain = (roles->all.count == 1 || !text.unelected) &&
                  elects_plainly(&context->scratch, listing, roles);
  if (!is_settled || !is_plain) {
    sps_drop_diagnostics(context, first);
    status = check_by_role(context, listing, roles, &text, is_plain, &verdict->doubt);
  }
  if (verdict->warns_of_size) {
    warn_of_size(context, listing, &text, roles);
  }
  return status;
}
