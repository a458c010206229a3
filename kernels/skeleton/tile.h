// A tile program: each team runs the generated `run_row` for one row.

KERNEL run_tiles(PARAMETERS, i64 rows, GLOBAL u8* scratch) {
#if IS_LARGE
  LARGE_SHARED_VARIABLE(Chip, chip);
#else
  SHARED_VARIABLE Chip own;
  SHARED Chip* const chip = &own;
#endif
  BIND_ARGUMENTS();
  const i64 row = (i64)group_id() * TEAMS + team_id();
  if (TEAMS == 1 || row < rows) run_row(args, row, rows, scratch, chip);
}
